package agentos

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ordergate/internal/trade"
)

// Listing is a tool as a server, or an agent's binanceTools, describes it.
type Listing struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	InputSchema jsontext.Value `json:"inputSchema,omitzero"`
	// Hidden is set for a tool that only tool_search showed.
	Hidden bool `json:"hidden,omitzero"`

	// parsed reads a decoded listing's schema once, however many orders are checked against it.
	parsed func() (schema, error)
}

// UnmarshalJSONFrom also takes a bare name, and the names that hosts have for the schema.
func (l *Listing) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		*l = Listing{}
		return json.UnmarshalDecode(dec, &l.Name)
	}
	var row struct {
		Name        string         `json:"name"`
		ToolName    string         `json:"toolName"`
		Description string         `json:"description"`
		InputSchema jsontext.Value `json:"inputSchema,case:ignore"`
		Parameters  jsontext.Value `json:"parameters"`
		Hidden      bool           `json:"hidden"`
	}
	if err := json.UnmarshalDecode(dec, &row, json.RejectUnknownMembers(false)); err != nil {
		return err
	}
	*l = Listing{Name: cmp.Or(row.Name, row.ToolName), Description: row.Description, Hidden: row.Hidden}
	for _, given := range []jsontext.Value{row.Parameters, row.InputSchema} {
		if object := unquoted(given); object.Kind() == '{' && object.IsValid() {
			l.InputSchema = object
		}
	}
	text := l.InputSchema
	l.parsed = sync.OnceValues(func() (schema, error) { return parseSchema(text) })
	return nil
}

// schema is the part of JSON Schema that Binance's tools use. A general validator won't do: it would refuse the amounts
// that must go as strings, and pass an argument that the tool has dropped.
type schema struct {
	Type       jsontext.Value    `json:"type"`
	Enum       []jsontext.Value  `json:"enum"`
	Properties map[string]schema `json:"properties"`
	Required   []string          `json:"required"`
	Items      *schema           `json:"items"`
}

func (l Listing) schema() (schema, error) {
	if l.parsed != nil {
		return l.parsed()
	}
	return parseSchema(l.InputSchema)
}

func parseSchema(text jsontext.Value) (s schema, err error) {
	if len(text) == 0 {
		return s, errors.New("it comes with no schema")
	}
	if json.Unmarshal(text, &s) != nil {
		return s, errors.New("its schema can't be read")
	}
	return s, nil
}

// Choices returns the values that the schema allows for an argument, where it lists them.
func (l Listing) Choices(name string) []string {
	s, _ := l.schema() // one that can't be read lists none
	return s.Properties[name].choices()
}

func (s schema) choices() (words []string) {
	for _, value := range s.Enum {
		words = append(words, argument{value: value}.text())
	}
	return words
}

// is reports whether the schema names that type, alone or among others.
func (s schema) is(kind string) bool {
	var kinds []string
	if s.Type.Kind() != '[' || json.Unmarshal(s.Type, &kinds) != nil {
		return argument{value: s.Type}.text() == kind
	}
	return slices.Contains(kinds, kind)
}

// Fits says what a tool's schema has against the request's arguments. An argument that the schema doesn't name is an
// error even where it allows extra ones: a server that ignored reduceOnly or stopPrice would place a different order.
func (r Request) Fits(tool Listing) error {
	s, err := tool.schema()
	if err != nil {
		return err
	}
	if r.unread != nil {
		return errors.New("the arguments can't be read as one JSON object")
	}
	return s.takes(r.outgoing())
}

func (s schema) takes(args arguments) error {
	for _, a := range args {
		property, ok := s.Properties[a.name]
		if !ok {
			return fmt.Errorf("it has no argument %.60s", a.name)
		}
		if err := property.admits(a); err != nil {
			return err
		}
	}
	for _, name := range s.Required {
		if !args.has(name) {
			return fmt.Errorf("it requires %.60s", name)
		}
	}
	return nil
}

func (s schema) admits(a argument) error {
	if len(s.Enum) > 0 && !slices.Contains(s.choices(), a.text()) {
		return fmt.Errorf("its %s can't be %.40s", a.name, a.text())
	}
	if len(s.Type) > 0 && !s.hasKindOf(a) {
		return fmt.Errorf("its %s is of type %.40s, which %.40s is not", a.name, s.Type, a.value)
	}
	if s.Items == nil || a.value.Kind() != '[' {
		return nil
	}
	var items []jsontext.Value
	if err := json.Unmarshal(a.value, &items); err != nil {
		return fmt.Errorf("%s can't be read", a.name)
	}
	return each(items, func(item jsontext.Value) error {
		if s.Items.Properties == nil {
			return s.Items.admits(argument{a.name, item})
		}
		row, err := members(item)
		return cmp.Or(err, s.Items.takes(row))
	})
}

func (s schema) hasKindOf(a argument) bool {
	switch a.value.Kind() {
	case '{':
		return s.is("object")
	case '[':
		return s.is("array")
	case 't', 'f':
		return s.is("boolean")
	}
	if a.value.Kind() == '"' && s.is("string") {
		return true
	}
	n, err := trade.ParseAmount(a.text())
	return err == nil && (s.is("number") || s.is("integer") && n.Equal(n.Truncate(0)))
}
