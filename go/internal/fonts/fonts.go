// Package fonts finds a font for a text.
package fonts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flopp/go-findfont"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
)

// Font is read from its file as its glyphs are needed, so the file stays open.
type Font = opentype.Font

// Open takes a TrueType or OpenType file, or the first font of a collection.
func Open(path string) (*Font, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	collection, err := opentype.ParseCollectionReaderAt(file)
	var font *Font
	if err == nil {
		font, err = collection.Font(0)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s is not a TrueType or OpenType font: %w", path, err)
	}
	return font, nil
}

// BuiltIn has only European letters.
var BuiltIn = sync.OnceValue(func() *Font {
	font, _ := opentype.Parse(goregular.TTF)
	return font
})

// system has those with many scripts that Linux, macOS and Windows usually have.
var system = sync.OnceValue(func() (opened []*Font) {
	installed := findfont.List()
	for _, name := range []string{
		"NotoSansCJK-Regular.ttc", "NotoSansCJKsc-Regular.otf", "NotoSansSC-Regular.otf", "SourceHanSans-Regular.ttc", "wqy-microhei.ttc",
		"wqy-zenhei.ttc", "DroidSansFallbackFull.ttf", "Arial Unicode.ttf", "PingFang.ttc", "msyh.ttc", "simsun.ttc", "malgun.ttf", "DejaVuSans.ttf",
	} {
		if at := slices.IndexFunc(installed, func(path string) bool { return strings.EqualFold(filepath.Base(path), name) }); at >= 0 {
			if font, err := Open(installed[at]); err == nil {
				opened = append(opened, font)
			}
		}
	}
	return opened
})

// For gives the first font that has all of the text's glyphs, or nil: of those preferred, the built-in one, and the system's.
func For(text string, preferred ...*Font) *Font {
	hasAll := func(font *Font) bool {
		return font != nil && !strings.ContainsFunc(text, func(r rune) bool { glyph, _ := font.GlyphIndex(nil, r); return glyph == 0 })
	}
	near := append(preferred, BuiltIn())
	if at := slices.IndexFunc(near, hasAll); at >= 0 {
		return near[at]
	} else if at := slices.IndexFunc(system(), hasAll); at >= 0 {
		return system()[at]
	}
	return nil
}
