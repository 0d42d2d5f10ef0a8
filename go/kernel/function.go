package kernel

// #include "plugin/custom.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime/cgo"
	"strings"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// function is a registered Go function, and its signature as the engine knows it.
type function struct {
	reflect.Value
	key   C.PD_DataType
	kinds [C.CR_ARGUMENT_GROUPS][]C.uint8_t
	names []string // of the attributes
}

var (
	tensorInterface = reflect.TypeFor[anyTensor]()
	wordStart       = regexp.MustCompile(`([a-z0-9])([A-Z])`)

	// For each kind of field, the kind of attribute and that of a list of them.
	attributeKinds = map[reflect.Kind][2]C.uint8_t{
		reflect.Bool: {C.PD_ARG_TYPE_SCALAR, C.PD_ARG_TYPE_LIST_SCALAR}, reflect.String: {C.PD_ARG_TYPE_STRING, C.PD_ARG_TYPE_LIST_STRING},
	}
)

func init() {
	for _, number := range []reflect.Kind{reflect.Int, reflect.Int32, reflect.Int64, reflect.Float32, reflect.Float64} {
		attributeKinds[number] = attributeKinds[reflect.Bool]
	}
}

// addTensor gives false for a type that holds no tensors.
func (f *function) addTensor(group int, t reflect.Type) bool {
	kind := C.uint8_t(C.PD_ARG_TYPE_TENSOR)
	if t.Kind() == reflect.Slice {
		kind, t = C.PD_ARG_TYPE_LIST_TENSOR, t.Elem()
	} else if t.Kind() == reflect.Pointer && group == C.CR_INPUTS {
		kind, t = C.PD_ARG_TYPE_OPTIONAL_TENSOR, t.Elem()
	}
	if !reflect.PointerTo(t).Implements(tensorInterface) {
		return false
	}
	f.key = cmp.Or(f.key, reflect.New(t).Interface().(anyTensor).dtype())
	f.kinds[group] = append(f.kinds[group], kind)
	return true
}

func (f *function) addAttribute(field reflect.StructField) error {
	t, form := field.Type, 0
	if t.Kind() == reflect.Slice {
		t, form = t.Elem(), 1
	}
	kinds, known := attributeKinds[t.Kind()]
	if !known || !field.IsExported() {
		return fmt.Errorf("field %s is not exported, or is of a type that no attribute has", field.Name)
	}
	f.kinds[C.CR_ATTRIBUTES] = append(f.kinds[C.CR_ATTRIBUTES], kinds[form])
	f.names = append(f.names, cmp.Or(field.Tag.Get("paddle"), strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2"))))
	return nil
}

func describe(value reflect.Value) (*function, error) {
	if value.Kind() != reflect.Func || value.IsNil() || value.Type().IsVariadic() {
		return nil, errors.New("it is not a function with a fixed list of parameters")
	}
	f, t := &function{Value: value}, value.Type()
	for i := range t.NumIn() {
		if f.addTensor(C.CR_INPUTS, t.In(i)) {
			continue
		} else if i < t.NumIn()-1 || t.In(i).Kind() != reflect.Struct {
			return nil, fmt.Errorf("parameter %d is %v, and not a tensor or a last struct of attributes", i, t.In(i))
		}
		for j := range t.In(i).NumField() {
			if err := f.addAttribute(t.In(i).Field(j)); err != nil {
				return nil, err
			}
		}
	}
	for i := range t.NumOut() {
		if !f.addTensor(C.CR_OUTPUTS, t.Out(i)) && (i < t.NumOut()-1 || t.Out(i) != reflect.TypeFor[error]()) {
			return nil, fmt.Errorf("result %d is %v, and not a tensor or a last error", i, t.Out(i))
		}
	}
	if f.kinds[C.CR_OUTPUTS] == nil || max(t.NumIn(), t.NumOut(), len(f.names)) > C.CR_MAX_KERNEL_ARGUMENTS {
		return nil, errors.New("it must have from 1 to 64 outputs, and at most 64 inputs and attributes")
	}
	return f, nil
}

// items copies a list that is ours to delete.
func items[T any](list C.PD_List) []T {
	defer C.PD_DeletePointerList(list)
	return append([]T{}, unsafe.Slice((*T)(list.data), list.size)...)
}

func setScalar(field reflect.Value, scalar *C.PD_Scalar) {
	switch {
	case field.CanInt():
		field.SetInt(int64(C.PD_ScalarGetInt64Data(scalar)))
	case field.CanFloat():
		field.SetFloat(float64(C.PD_ScalarGetFloat64Data(scalar)))
	default:
		field.SetBool(bool(C.PD_ScalarGetBoolData(scalar)))
	}
}

// grown appends a zero to a slice, and returns it.
func grown(slice reflect.Value) reflect.Value {
	slice.Set(reflect.Append(slice, reflect.Zero(slice.Type().Elem())))
	return slice.Index(slice.Len() - 1)
}

func (f *function) readAttributes(context *C.PD_KernelContext, fields reflect.Value) {
	for i, kind := range f.kinds[C.CR_ATTRIBUTES] {
		switch field, index := fields.Field(i), C.size_t(i); kind {
		case C.PD_ARG_TYPE_SCALAR:
			setScalar(field, C.PD_KernelContextScalarAttrAt(context, index))
		case C.PD_ARG_TYPE_STRING:
			field.SetString(C.GoString(C.PD_KernelContextStringAttrAt(context, index)))
		case C.PD_ARG_TYPE_LIST_SCALAR:
			for _, scalar := range items[*C.PD_Scalar](C.PD_KernelContextListScalarAttrAt(context, index)) {
				setScalar(grown(field), scalar)
			}
		default:
			for _, text := range items[*C.char](C.PD_KernelContextListStringAttrAt(context, index)) {
				grown(field).SetString(C.GoString(text))
			}
		}
	}
}

func readInput(context *C.PD_KernelContext, index C.size_t, parameter reflect.Value) (err error) {
	if parameter.Kind() == reflect.Slice {
		for _, tensor := range items[*C.PD_Tensor](C.PD_KernelContextMultiInputAt(context, index)) {
			err = cmp.Or(err, grown(parameter).Addr().Interface().(anyTensor).view(tensor))
		}
		return err
	}
	tensor := C.PD_KernelContextInputAt(context, index)
	if tensor == nil {
		return nil
	} else if parameter.Kind() == reflect.Pointer {
		parameter.Set(reflect.New(parameter.Type().Elem()))
	}
	return reflect.Indirect(parameter).Addr().Interface().(anyTensor).view(tensor)
}

func writeOutput(context *C.PD_KernelContext, index C.size_t, result reflect.Value) (err error) {
	if result.Kind() != reflect.Slice {
		return result.Interface().(storer).store(C.PD_KernelContextOutputAt(context, index))
	}
	tensors := items[*C.PD_Tensor](C.PD_KernelContextMultiOutputAt(context, index))
	if len(tensors) != result.Len() {
		return fmt.Errorf("the kernel gave %d tensors, and the operator has %d", result.Len(), len(tensors))
	}
	for i, tensor := range tensors {
		err = cmp.Or(err, result.Index(i).Interface().(storer).store(tensor))
	}
	return err
}

func (f *function) call(context *C.PD_KernelContext) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the kernel panicked: %v", cause)
		}
	}()
	parameters := make([]reflect.Value, f.Type().NumIn())
	for i := range parameters {
		if parameters[i] = reflect.New(f.Type().In(i)).Elem(); i == len(f.kinds[C.CR_INPUTS]) {
			f.readAttributes(context, parameters[i])
		} else if err := readInput(context, C.size_t(i), parameters[i]); err != nil {
			return fmt.Errorf("input %d: %w", i, err)
		}
	}
	results := f.Call(parameters)
	if err, failed := results[len(results)-1].Interface().(error); failed {
		return err
	}
	for i := range f.kinds[C.CR_OUTPUTS] {
		if err := writeOutput(context, C.size_t(i), results[i]); err != nil {
			return fmt.Errorf("output %d: %w", i, err)
		}
	}
	return nil
}

//export coracleCallGoKernel
func coracleCallGoKernel(context *C.PD_KernelContext) {
	if err := cgo.Handle(context.binding.kernel.data).Value().(*function).call(context); err != nil {
		var arguments native.Arguments
		defer arguments.Unpin()
		C.coracle_kernel_fail(context, (*C.char)(arguments.Text(err.Error())))
		native.KeepKernelError(unsafe.Pointer(context.call.context), err)
	}
}
