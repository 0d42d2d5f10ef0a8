package main

import (
	"fmt"
	"slices"
	"strings"
)

const defaultDetector, defaultRecognizer = "PP-OCRv6_small_det", "PP-OCRv6_small_rec"

// The official recognizer for each language, by PaddleOCR's codes and by ISO 639-1's where those differ. The first counts.
var recognizers = []struct{ model, languages string }{
	{defaultRecognizer, "ch zh chinese_cht en japan ja latin af az bs ca cs cy da de es et eu fi fr french ga german gl hr hu id is it ku " +
		"la lb lt lv mi ms mt nl no oc pl pt qu rm ro rs_latin sk sl sq sv sw tl tr uz vi"},
	{"latin_PP-OCRv5_mobile_rec", "pi"},
	{"korean_PP-OCRv5_mobile_rec", "korean ko"},
	{"eslav_PP-OCRv5_mobile_rec", "eslav be ru uk"},
	{"cyrillic_PP-OCRv5_mobile_rec", "cyrillic abq ady ava ba bg bua che cv dar inh kaa kbd kk kv ky lbe lez mhr mk mn mo os rs_cyrillic " +
		"sah sr tab tg tt tyv udm xal"},
	{"arabic_PP-OCRv5_mobile_rec", "arabic ar bal fa ps sd ug ur"},
	{"devanagari_PP-OCRv5_mobile_rec", "devanagari ang bgc bh bho gom hi mah mai mr ne new sa sck"},
	{"th_PP-OCRv5_mobile_rec", "th"},
	{"el_PP-OCRv5_mobile_rec", "el"},
	{"ta_PP-OCRv5_mobile_rec", "ta"},
	{"te_PP-OCRv5_mobile_rec", "te"},
	{"ka_PP-OCRv3_mobile_rec", "ka kn"}, // Kannada
}

// recognizerFor also takes a code with a region, such as pt-BR.
func recognizerFor(language string) (string, error) {
	code := strings.ToLower(strings.TrimSpace(language))
	withoutRegion, _, _ := strings.Cut(strings.ReplaceAll(code, "_", "-"), "-")
	var known []string
	for _, wanted := range []string{code, withoutRegion} {
		for _, r := range recognizers {
			if known = append(known, strings.Fields(r.languages)...); slices.Contains(strings.Fields(r.languages), wanted) {
				return r.model, nil
			}
		}
	}
	slices.Sort(known)
	return "", fmt.Errorf("no official recognizer is known for --lang %q; the codes are %s", language, strings.Join(slices.Compact(known), " "))
}
