package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/paddle"
)

// columns gives an array for each of the model's inputs. An instance is a row of the only one, or an object with a row
// of each. In the place of the list there may be one object, with all the rows of each.
func columns(m *serving.Model, instances []byte) ([][]byte, error) {
	rest, isList := bytes.CutPrefix(instances, []byte("["))
	if bytes.HasPrefix(instances, []byte("{")) {
		return fieldsOf(m, json.NewDecoder(bytes.NewReader(instances)), "the request")
	} else if !isList {
		return nil, serving.BadRequest(`the request has no list of "instances" or "inputs"`)
	} else if !bytes.HasPrefix(bytes.TrimSpace(rest), []byte("{")) && len(m.In) == 1 {
		return [][]byte{instances}, nil
	}
	arrays, separator := make([][]byte, len(m.In)), byte('[')
	decoder := json.NewDecoder(bytes.NewReader(instances))
	_, _ = decoder.Token()
	for count := 0; decoder.More() || count == 0; count, separator = count+1, ',' {
		rows, err := fieldsOf(m, decoder, fmt.Sprint("instance ", count))
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			arrays[i] = append(append(arrays[i], separator), row...)
		}
	}
	for i := range arrays {
		arrays[i] = append(arrays[i], ']')
	}
	return arrays, nil
}

// eachField reads the decoder's next value, and tells whether that is an object. Unlike a map, it keeps no field.
func eachField(decoder *json.Decoder, visit func(name string, value json.RawMessage)) bool {
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return false
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return false
		}
		visit(fmt.Sprint(name), value)
	}
	_, err := decoder.Token()
	return err == nil
}

// fieldsOf gives an object's value for each of the model's inputs.
func fieldsOf(m *serving.Model, decoder *json.Decoder, what string) ([][]byte, error) {
	values := make([][]byte, len(m.In))
	if !eachField(decoder, func(name string, value json.RawMessage) {
		for i, input := range m.In {
			if input.Name == name {
				values[i] = value
			}
		}
	}) {
		return nil, serving.BadRequest("%s is not an object with the model's inputs by name", what)
	}
	for i, input := range m.In {
		if values[i] == nil {
			return nil, serving.BadRequest("%s has no %q", what, input.Name)
		}
	}
	return values, nil
}

func instancesOf(m *serving.Model, body []byte) (inputs []serving.Input, err error) {
	var request struct{ Instances, Inputs json.RawMessage }
	if err := parseJSON(body, &request); err != nil {
		return nil, err
	} else if request.Instances == nil || string(request.Instances) == "null" {
		request.Instances = request.Inputs
	}
	arrays, err := columns(m, request.Instances)
	for i, array := range arrays {
		shape, err := shapeOfArray(array)
		if err != nil {
			return nil, serving.AboutInput(m.In[i].Name, err)
		}
		values := func(dtype paddle.DType) (*paddle.Tensor, error) { return parseArray(array, dtype, shape) }
		inputs = append(inputs, serving.Input{Name: m.In[i].Name, Datatype: serving.Datatypes[m.In[i].DType], Shape: shape, Values: values})
	}
	return inputs, err
}

// predict answers with the first output.
func predict(x *exchange) error {
	name, isPredict := strings.CutSuffix(x.Request.PathValue("name"), ":predict")
	if !isPredict {
		return serving.Failf(http.StatusNotFound, "the path must end with :predict")
	}
	m, err := x.Find(name, "")
	if err != nil {
		return err
	}
	body, err := x.readBody(0)
	if err != nil {
		return err
	}
	var outputs []serving.Output
	if err := x.Work(func(ctx context.Context) error {
		copies := 1
		if bytes.Count(body, []byte("{")) > 1 { // instances by name are taken apart and put together again
			copies = 5
		}
		if err := native.Charge(ctx, int64(copies*len(body))); err != nil {
			return err
		}
		inputs, err := instancesOf(m, body)
		if err == nil {
			outputs, err = x.Infer(ctx, m, inputs, nil)
		}
		return err
	}); err != nil {
		return err
	}
	x.DropBody()
	return x.stream("application/json", func(out *bufio.Writer) {
		fmt.Fprint(out, `{"predictions":`)
		writeArray(out, outputs[0].Tensor, outputs[0].Shape())
		fmt.Fprint(out, "}")
	})
}
