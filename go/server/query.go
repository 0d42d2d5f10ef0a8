package server

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"

	"github.com/coracle-engine/coracle/go/internal/serving"
)

// query reads the parameters of the address, and keeps the first mistake in them.
type query struct {
	values      map[string][]string // those not yet read
	isMalformed bool
	err         error
}

func (x *exchange) query() *query {
	values, err := url.ParseQuery(x.Request.URL.RawQuery)
	return &query{values: values, isMalformed: err != nil}
}

func (q *query) text(name string) (value string, isGiven bool) {
	values := q.values[name]
	if delete(q.values, name); len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

func (q *query) refuse(name, value, wanted string) {
	q.err = cmp.Or(q.err, serving.BadRequest("%s is %q, and must be %s", name, value, wanted))
}

func (q *query) number(name string, most float64) float64 {
	text, isGiven := q.text(name)
	value, err := strconv.ParseFloat(text, 64)
	if isGiven && (err != nil || !(value >= 0 && value <= most)) {
		q.refuse(name, text, fmt.Sprintf("a number from 0 to %.0f", most))
		return 0
	}
	return value
}

func (q *query) flag(name string) bool {
	text, isGiven := q.text(name)
	value, err := strconv.ParseBool(cmp.Or(text, "true"))
	if err != nil {
		q.refuse(name, text, "true or false")
	}
	return isGiven && value
}

func (q *query) count(name string) int {
	value := q.number(name, 1e6)
	if value != float64(int(value)) {
		q.refuse(name, fmt.Sprint(value), "a whole number")
	}
	return int(value)
}
