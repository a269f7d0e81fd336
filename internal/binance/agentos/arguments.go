package agentos

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"ordergate/internal/trade"
)

// maxArguments is several times what the widest tool takes.
const maxArguments = 256

// argument is one member of a call's arguments.
type argument struct {
	name  string
	value jsontext.Value
}

func textArgument(name, text string) argument {
	quoted, _ := jsontext.AppendQuote(nil, text) // it only reports bad UTF-8, which it has replaced
	return argument{name, quoted}
}

// text returns a string's contents, nothing for null, or any other value as it is written.
func (a argument) text() string {
	value := jsontext.Value(bytes.Trim(a.value, " \t\r\n"))
	if value.Kind() == '"' {
		if contents, err := jsontext.AppendUnquote(nil, value); err == nil {
			return string(contents)
		}
	} else if string(value) == "null" {
		return ""
	}
	return string(a.value)
}

// arguments keeps the members in the order in which they came.
type arguments []argument

func (args arguments) index(name string) int {
	return slices.IndexFunc(args, func(a argument) bool { return a.name == name })
}

func (args arguments) has(name string) bool { return args.index(name) >= 0 }

func (args arguments) text(name string) string {
	if i := args.index(name); i >= 0 {
		return args[i].text()
	}
	return ""
}

// amount is zero for an argument that is absent, or that has already been faulted.
func (args arguments) amount(name string) trade.Amount {
	a, _ := trade.ParseAmount(args.text(name))
	return a
}

// with returns a copy in which a stands in for any argument of its name.
func (args arguments) with(a argument) arguments {
	args = slices.Clone(args)
	if i := args.index(a.name); i >= 0 {
		args[i] = a
		return args
	}
	return append(args, a)
}

func (args arguments) encode() jsontext.Value {
	object := []byte("{")
	for i, a := range args {
		if i > 0 {
			object = append(object, ',')
		}
		object, _ = jsontext.AppendQuote(object, a.name) // as in textArgument
		object = append(append(object, ':'), a.value...)
	}
	return append(object, '}')
}

func encodeRows(rows []arguments) jsontext.Value {
	objects := make([][]byte, len(rows))
	for i, row := range rows {
		objects[i] = row.encode()
	}
	return slices.Concat([]byte("["), bytes.Join(objects, []byte(",")), []byte("]"))
}

// unquoted opens a JSON string, in which some hosts send an object or an array.
func unquoted(value jsontext.Value) jsontext.Value {
	return bytes.TrimSpace([]byte(argument{value: value}.text()))
}

// members lists an object's members, repeated ones included.
func members(value jsontext.Value) (arguments, error) {
	value = unquoted(value)
	if len(value) == 0 {
		return nil, nil
	}
	repeats := jsontext.AllowDuplicateNames(true)
	if value.Kind() != '{' || !value.IsValid(repeats) {
		return nil, errors.New("must be one JSON object")
	}
	dec := jsontext.NewDecoder(bytes.NewReader(value), repeats)
	_, err := dec.ReadToken()
	var args arguments
	for err == nil && dec.PeekKind() == '"' {
		if len(args) == maxArguments {
			return nil, fmt.Errorf("has more than %d members", maxArguments)
		}
		key, _ := dec.ReadToken() // a failure would repeat on the value
		name := key.String()
		value, err = dec.ReadValue()
		args = append(args, argument{name, value.Clone()})
	}
	return args, err
}

// faults collects what is wrong with a call. leg is the one being read, counted from 1, or 0 for the whole call.
type faults struct {
	leg  int
	list []trade.Fault
}

func (f *faults) add(field, format string, args ...any) {
	f.list = append(f.list, trade.Fault{Leg: f.leg, Field: fmt.Sprintf("%.60s", field), Problem: fmt.Sprintf(format, args...)})
}

// distinct keeps the last of repeated members, as most parsers would, and drops those that are null.
func (f *faults) distinct(given arguments) (args arguments) {
	for _, a := range given {
		if args.has(a.name) {
			f.add(a.name, "is given twice")
		}
		args = args.with(a)
	}
	return slices.DeleteFunc(args, func(a argument) bool { return a.value.Kind() == 'n' })
}

// conform puts each argument in the one form in which it is judged and sent. One with a fault is left as it came.
func (f *faults) conform(args arguments, takes string) arguments {
	for i, a := range args {
		name, mark := declared(takes, a.name)
		switch {
		case name == "":
			f.add(a.name, "is not an argument of this tool")
		case name != a.name:
			f.add(a.name, "must be spelled %s", name)
		default:
			if canon, err := canonical(a, mark); err != nil {
				f.add(name, "%v", err)
			} else {
				args[i] = canon
			}
		}
	}
	return args
}

// declared finds an argument of the table in any case, and returns its right spelling and the mark of its kind.
func declared(takes, given string) (name, mark string) {
	for entry := range strings.FieldsSeq(takes) {
		if name := strings.TrimRight(entry, "$#?[]"); strings.EqualFold(name, given) {
			return name, entry[len(name):]
		}
	}
	return "", ""
}

func canonical(a argument, mark string) (argument, error) {
	if mark == "[]" {
		list := unquoted(a.value)
		if list.Kind() != '[' || !list.IsValid(jsontext.AllowDuplicateNames(true)) {
			return a, errors.New("must be a list")
		}
		return argument{a.name, list}, nil
	}
	if kind := a.value.Kind(); kind == '{' || kind == '[' {
		return a, errors.New("must be a single value")
	}
	text := a.text()
	switch mark {
	case "$":
		amount, err := trade.ParseAmount(text)
		if err == nil && (!amount.IsPositive() || !amount.Plausible()) {
			err = fmt.Errorf("must be above zero and of a real size, not %s", amount)
		}
		// As a number, an amount under 0.001 would reach Binance with an exponent.
		return textArgument(a.name, amount.String()), err
	case "#":
		return wholeArgument(a.name, text)
	case "?":
		if text != "true" && text != "false" {
			return a, fmt.Errorf("must be true or false, not %.40q", text)
		}
		return argument{a.name, jsontext.Value(text)}, nil
	}
	// The server makes a query string of the arguments, and we can't know that it escapes them.
	if text = spelled(a.name, text); strings.ContainsAny(text, "&=%#?;") || strings.ContainsFunc(text, unicode.IsControl) {
		return a, fmt.Errorf("has a character that none of Binance's values has: %.40q", text)
	}
	return textArgument(a.name, text), nil
}

// wholeArgument writes a number as the schema asks, unless a reader that uses float64 would change it.
func wholeArgument(name, text string) (argument, error) {
	amount, err := trade.ParseAmount(text)
	n, notWhole := strconv.ParseUint(amount.String(), 10, 64)
	switch {
	case err != nil || notWhole != nil:
		return textArgument(name, text), fmt.Errorf("must be a whole number, not %.40q", text)
	case n > 1<<53:
		return textArgument(name, amount.String()), nil
	}
	return argument{name, jsontext.Value(amount.String())}, nil
}

// spelled writes symbols and Binance's own words as Binance does. Ids and flags are left alone.
func spelled(name, text string) string {
	lower := strings.ToLower(name)
	if lower == "symbol" {
		return trade.CleanSymbol(text)
	}
	for _, ending := range []string{"side", "type", "timeinforce", "mode", "asset", "isisolated", "pricematch"} {
		if strings.HasSuffix(lower, ending) {
			return strings.ToUpper(strings.TrimSpace(text))
		}
	}
	return text
}
