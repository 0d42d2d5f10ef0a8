package server_test

import (
	"bytes"
	"encoding/base64"
	"mime/multipart"
	"os"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/coracle-engine/coracle/go/vision"
)

func read(t *testing.T, path string) string {
	return string(fixture.Must(os.ReadFile(fixture.Path(path)))(t))
}

func paddleX(file, options string) string {
	return "{" + options + `"file":"` + base64.StdEncoding.EncodeToString([]byte(file)) + `"}`
}

func (s site) withOCR() {
	ocr := fixture.Must(vision.OpenOCR(vision.OCRConfig{Detector: fixture.Model("ink_finder"), Recognizer: fixture.Model("colour_reader")}))(s.T)
	s.Cleanup(func() { ocr.Close() })
	s.SetOCR(ocr)
	s.SetConverter(document.Converter{})
}

// withVision has a classifier and a detector only if there is a corpus.
func (s site) withVision() {
	folder := fixture.Copy(s.T, "ink_finder", s.TempDir())
	fixture.Write(s.T, "Deploy: {transforms: [{type: Resize, target_size: [256, 64]}, {type: Normalize, mean: 0, std: 0.5}]}", folder, "deploy.yaml")
	s.SetSegmenter(fixture.Must(vision.OpenSegmenter(folder))(s.T))
	if os.Getenv("CORACLE_CORPUS") != "" {
		s.SetClassifier(fixture.Must(vision.OpenClassifier(fixture.Corpus(s.T, "models/PP-LCNet_x1_0_doc_ori")))(s.T))
		s.SetDetector(fixture.Must(vision.OpenDetector(fixture.Corpus(s.T, "models/PicoDet_layout_cdla")))(s.T))
	}
}

func TestOCRInEachForm(t *testing.T) {
	s := start(t, server.Config{MaxPixels: 256 * 64})
	s.withOCR()
	picture := string(fixture.Page("RGB"))
	s.expect(200, `"text":"RGB"`, "/ocr", picture)
	s.expect(200, `"words":[{"text":"RGB"`, "/ocr?words", picture)
	s.expect(200, `the parameter \"word\" is not known`, "/ocr?word=1", picture)

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("note", "first")
	_, _ = fixture.Must(form.CreateFormFile("upload", "a.png"))(t).Write([]byte(picture))
	form.Close()
	for _, part := range []string{`"box":[[11,15],[108,15],[108,48],[11,48]]`, `part \"note\" is ignored`} {
		s.expect(200, part, "/ocr", body.String(), "Content-Type", form.FormDataContentType())
	}
	for _, part := range []string{`"rec_texts":["RGB"]`, `"rec_boxes":[[11,15,108,48]]`, `"ocrImage":"/9j/`, `"errorCode":0`, `"warnings":[]`} {
		s.expect(200, part, "/ocr", paddleX(picture, `"fileType":1,"useDocUnwarping":false,"textDetThresh":null,`), "Content-Type", "application/json")
	}
	s.expect(400, `"errorMsg":"file is an address`, "/ocr", `{"file":"`+s.url+`/v2"}`)
	s.expect(400, "PDF is damaged", "/ocr", "%PDF-1.4")
	s.expect(400, "damaged", "/ocr", picture[:99])
	s.expect(413, "256 x 112", "/ocr", string(fixture.Page("R", "G")))
}

func TestPaddleXsOptionsAreFollowedOrNamed(t *testing.T) {
	s := start(t, server.Config{})
	s.withOCR()
	for options, part := range map[string]string{
		`"textDetUnclipRatio":3`: `"rec_boxes":[[1,5,118,58]]`, `"textRecScoreThresh":1.1`: `"rec_texts":[]`, `"returnWordBox":true`: `"text_word":[["RGB"]]`,
		`"logId":"mine"`: `"logId":"mine"`, `"useDocUnwarping":true`: "useDocUnwarping is not followed", `"useTextlineOrientation":true`: "--line-orientation",
		`"textDetThresh":"high"`: "textDetThresh is not followed", `"textDetLimitType":"resize_long"`: "textDetLimitType is not followed", `"colour":1`: "colour is not followed",
	} {
		s.expect(200, part, "/ocr", paddleX(string(fixture.Page("RGB")), options+`,"visualize":false,`))
	}
}

func TestPagesComeOneByOne(t *testing.T) {
	s := start(t, server.Config{MaxPages: 2})
	s.withOCR()
	pdf, tiff := read(t, "tests/fixtures/pages/three.pdf"), read(t, "tests/fixtures/pages/three.tiff")
	s.expect(413, "3 pages are over the limit of 2", "/ocr", pdf)
	s.expect(400, "ends at page 3", "/ocr?pages=4-", pdf)
	s.expect(400, `dpi is \"many\"`, "/ocr?dpi=many", pdf)
	s.expect(200, `"page_count":3,"pages":[{"dpi":72,"height":64,"lines":[{"text":"GB"`, "/ocr?pages=2-&dpi=72", pdf)
	s.expect(200, `"numPages":2,"pages":[{"height":64,"width":160},{"height":64,"width":160}],"type":"tiff"`, "/ocr?pages=1,3", paddleX(tiff, ""))
	s.expect(200, `{"error":"the tiff picture is damaged`, "/ocr?pages=2-", tiff[:len(tiff)*3/4])
	s.expect(422, "X-PDF-Password", "/ocr", read(t, "tests/fixtures/pages/locked.pdf"))
	s.expect(200, "GB\n\n<!-- page 3 -->\n\nBR\n", "/document?pages=2-&dpi=72", read(t, "tests/fixtures/pages/locked.pdf"), "X-PDF-Password", "tide")
}

func TestDocuments(t *testing.T) {
	s := start(t, server.Config{})
	s.withOCR()
	sample := read(t, "docs/document.pdf")
	for format, part := range map[string]string{
		"": "| Repair | Days | Cost |", "text": "Repair\tDays\tCost", "json": `"kind":"title"`, "hocr": "ocrx_word", "pdf": "%%EOF", "csv": "table1.csv", "preview": `"preview":"/9j/`,
	} {
		s.expect(200, part, "/document?format="+format, sample)
	}
	s.expect(400, "must be markdown", "/document?format=docx", sample)
	for _, part := range []string{`"text":"# Mill Lane footbridge`, `"block_label":"doc_title"`, `"images":{"imgs/page1_block5.jpg":"/9j/`, "useFormulaRecognition is not followed"} {
		s.expect(200, part, "/layout-parsing", paddleX(sample, `"useFormulaRecognition":true,`))
	}
}

func TestClassesBoxesAndMasks(t *testing.T) {
	s := start(t, server.Config{})
	s.expect(404, "start it with --segment", "/segment", "x")
	s.withVision()
	s.expect(200, `"mask":"iVBOR`, "/segment", string(fixture.Page("RGB")))
	page := string(fixture.Must(os.ReadFile(fixture.Corpus(t, "images/page_a4.png")))(t))
	fixture.Equal(t, strings.Count(s.ask(t.Context(), "/classify?top=2", page), `"label"`), 2)
	s.expect(200, `"objects":[{"box":[`, "/detect?min_score=0.2", page)
}
