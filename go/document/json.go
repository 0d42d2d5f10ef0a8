package document

import (
	"bufio"
	"encoding/json"
	"fmt"
)

type jsonEncoder struct {
	out       *bufio.Writer
	separator string
}

func newJSONEncoder(out *bufio.Writer, name string) *jsonEncoder {
	quoted, _ := json.Marshal(name)
	fmt.Fprintf(out, `{"file":%s,"pages":[`, quoted)
	return &jsonEncoder{out: out}
}

func (e *jsonEncoder) page(page *Page) error {
	encoded, err := json.Marshal(page)
	if err == nil {
		fmt.Fprintf(e.out, "%s%s", e.separator, encoded)
		e.separator = ","
	}
	return err
}

func (e *jsonEncoder) end() error {
	_, err := e.out.WriteString("]}\n")
	return err
}
