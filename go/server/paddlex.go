package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"maps"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/vision"
)

// paddleXRequest has the options of PaddleX's form that are not null and not yet read, by their names in small letters. One that
// cannot be followed gives a warning and no error.
type paddleXRequest struct {
	upload  *upload
	options map[string]paddleXOption
}

type paddleXOption struct {
	name  string
	value json.RawMessage
}

func (u *upload) fromPaddleX(ctx context.Context, x *exchange, body []byte) ([]byte, error) {
	const copies, longestOption = 4, 1 << 10
	if err := native.Charge(ctx, copies*int64(len(body))); err != nil {
		return nil, err
	}
	var file string
	r := &paddleXRequest{u, map[string]paddleXOption{}}
	if body = bytes.TrimPrefix(body, []byte("\ufeff")); !json.Valid(body) {
		return nil, parseJSON(body, new(struct{}))
	}
	eachField(json.NewDecoder(bytes.NewReader(body)), func(name string, value json.RawMessage) {
		if strings.EqualFold(name, "file") {
			_ = json.Unmarshal(value, &file)
		} else if len(name)+len(value) > longestOption || len(r.options) == serving.MaxListed {
			u.warn("%.80s is not followed: it is too long", name)
		} else if string(value) != "null" {
			r.options[strings.ToLower(name)] = paddleXOption{name, value}
		}
	})
	u.paddleX, x.logID = r, cmp.Or(option(r, "logId", ""), x.logID)
	option(r, "fileType", 0) // the contents tell
	if strings.HasPrefix(file, "data:") {
		_, file, _ = strings.Cut(file, ",")
	}
	if strings.Contains(file, "://") {
		return nil, serving.BadRequest("file is an address, and this server fetches nothing; send the file in base64")
	} else if file == "" {
		return nil, serving.BadRequest("the request has no file, as text in base64")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(file, "=\r\n"))
	if err != nil {
		return nil, serving.BadRequest("file is not base64: %v", err)
	}
	return data, nil
}

// option gives the fallback if it is not there, or if it is of the wrong type or not valid.
func option[T any](r *paddleXRequest, name string, fallback T, isValid ...func(T) bool) T {
	given, isGiven := r.options[strings.ToLower(name)]
	delete(r.options, strings.ToLower(name))
	var value T
	if !isGiven {
		return fallback
	} else if json.Unmarshal(given.value, &value) != nil || len(isValid) > 0 && !isValid[0](value) {
		r.upload.warn("%s is not followed: %s is not a value that it can take here", name, given.value)
		return fallback
	}
	return value
}

// lacks warns if something is switched on that the server does not have.
func (r *paddleXRequest) lacks(name, what string) {
	if option(r, name, false) {
		r.upload.warn("%s is not followed: this server has no %s", name, what)
	}
}

// finish names the options that nobody has read.
func (r *paddleXRequest) finish() {
	for _, key := range slices.Sorted(maps.Keys(r.options)) {
		r.upload.warn("%s is not followed: this server has no such option", r.options[key].name)
	}
}

// readOptions are those that both of PaddleX's routes have. Pages are turned upright even without a classifier.
func (r *paddleXRequest) readOptions(options vision.ReadOptions, config vision.OCRConfig) vision.ReadOptions {
	const nearlyZero = 1e-9 // since 0 would keep the server's setting
	positive := func(name string, most float32, into *float32) {
		if value := option(r, name, -1, func(v float32) bool { return v >= 0 && v <= most }); value >= 0 {
			*into = max(value, nearlyZero)
		}
	}
	positive("textDetThresh", 0.999, &options.PixelThreshold)
	positive("textDetBoxThresh", 1, &options.BoxThreshold)
	positive("textDetUnclipRatio", 10, &options.UnclipRatio)
	side := option(r, "textDetLimitSideLen", 0, func(v int) bool { return v >= 1 && v <= 1<<14 })
	if option(r, "textDetLimitType", "min", func(v string) bool { return v == "min" || v == "max" }) == "max" {
		if options.MaxSide = side; side == 0 {
			r.upload.warn("textDetLimitType is not followed: it needs textDetLimitSideLen")
		}
	} else {
		options.MinSide = side
	}
	options.SkipPageOrientation = !option(r, "useDocOrientationClassify", true)
	if config.LineOrientation == "" {
		r.lacks("useTextlineOrientation", "model for it; start it with --line-orientation")
	}
	options.SkipLineOrientation = !option(r, "useTextlineOrientation", true)
	r.lacks("useDocUnwarping", "model for unwarping")
	return options
}

func encodeJPEG(picture image.Image) []byte {
	var encoded bytes.Buffer
	if jpeg.Encode(&encoded, picture, nil) != nil {
		return nil
	}
	return encoded.Bytes()
}

// answerPaddleX streams the results of pages, under a name. A page that fails has an empty result, with an "error".
func (x *exchange) answerPaddleX(u *upload, name string, empty object, resultOf func(context.Context, int) (object, []string, error)) error {
	var out bytes.Buffer
	var sizes []object
	u.paddleX.finish()
	fmt.Fprintf(&out, `%s,"result":{%q:[`, openObject(object{"logId": x.logID, "errorCode": 0, "errorMsg": "Success"}), name)
	write := func(index int, result object, warnings []string) error {
		for _, warning := range warnings {
			u.warn("page %d: %s", index+1, warning)
		}
		size, _, _ := u.Measure(index)
		if pruned, _ := result["prunedResult"].(object); pruned["width"] != nil {
			size = image.Pt(pruned["width"].(int), pruned["height"].(int))
		}
		if sizes = append(sizes, object{"width": size.X, "height": size.Y}); len(sizes) > 1 {
			out.WriteByte(',')
		}
		return json.NewEncoder(&out).Encode(result)
	}
	return x.eachPage(u, &out, pagedAnswer{
		contentType: "application/json",
		page: func(ctx context.Context, index int) error {
			result, warnings, err := resultOf(ctx, index)
			if err != nil {
				return err
			}
			return write(index, result, warnings)
		},
		failed: func(index int, message string) error {
			empty["error"] = message
			return write(index, empty, []string{message})
		},
		end: func() error {
			info := object{"type": map[bool]string{true: "pdf", false: "tiff"}[u.IsPDF()], "numPages": len(sizes), "pages": sizes}
			if u.IsStill() {
				info = object{"type": "image"}
			}
			maps.Copy(info, sizes[0])
			encoded, err := json.Marshal(info)
			warnings, _ := json.Marshal(append([]string{}, u.warnings...))
			fmt.Fprintf(&out, `],"dataInfo":%s},"warnings":%s}`, encoded, warnings)
			return err
		},
	})
}
