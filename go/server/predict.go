package server

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/coracle-engine/coracle/go/paddle"
)

// columns gives an array for each of the model's inputs. An instance is a row of the only one, or an object with a row
// of each.
func columns(m *model, instances []byte) ([][]byte, error) {
	rest, isList := bytes.CutPrefix(instances, []byte("["))
	if !isList {
		return nil, badRequest(`the request has no list of "instances"`)
	} else if !bytes.HasPrefix(bytes.TrimSpace(rest), []byte("{")) && len(m.inputs) == 1 {
		return [][]byte{instances}, nil
	}
	arrays := make([][]byte, len(m.inputs))
	decoder := json.NewDecoder(bytes.NewReader(instances))
	_, _ = decoder.Token()
	for count := 0; decoder.More() || count == 0; count++ {
		var instance map[string]json.RawMessage
		if decoder.Decode(&instance) != nil {
			return nil, badRequest("instance %d is not an object with the model's inputs by name", count)
		}
		for i, input := range m.inputs {
			if instance[input.Name] == nil {
				return nil, badRequest("instance %d has no %q", count, input.Name)
			}
			separator := byte(',')
			if count == 0 {
				separator = '['
			}
			arrays[i] = append(arrays[i], separator)
			arrays[i] = append(arrays[i], instance[input.Name]...)
		}
	}
	for i := range arrays {
		arrays[i] = append(arrays[i], ']')
	}
	return arrays, nil
}

func (x *exchange) instancesOf(m *model, body []byte) (tensors []*paddle.Tensor, err error) {
	var request struct{ Instances rawJSON }
	if err := parseJSON(body, &request); err != nil {
		return nil, err
	}
	arrays, err := columns(m, request.Instances)
	left := x.server.config.MaxElements
	for i, array := range arrays {
		var tensor *paddle.Tensor
		shape, err := shapeOfArray(array)
		if err == nil {
			err = x.spend(&left, shape)
		}
		if err == nil {
			tensor, err = parseArray(array, m.inputs[i].DType, shape)
		}
		if err != nil {
			return nil, aboutInput(m.inputs[i].Name, err)
		}
		tensors = append(tensors, tensor)
	}
	return tensors, err
}

// predict answers with the first output, as KServe's own runtime does.
func predict(x *exchange, m *model) error {
	body, err := x.readBody(0)
	if err != nil {
		return err
	}
	answer := []byte(`{"predictions":`)
	if err := x.inTurn(func(ctx context.Context) error {
		inputs, err := x.instancesOf(m, body)
		if err != nil {
			return err
		}
		outputs, err := x.run(ctx, m, inputs)
		if err == nil {
			answer = append(appendArray(answer, outputs[0], outputs[0].Shape()), '}')
		}
		return err
	}); err != nil {
		return err
	}
	return x.send(http.StatusOK, "application/json", answer)
}
