package agentos

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ordergate/internal/trade"
)

// Call is a tool call as it is on the wire.
type Call struct {
	Tool      string         `json:"toolName"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
}

func (c Call) String() string { return c.Tool + " " + string(c.Arguments) }

// Request is a call that has been parsed, or built. Its intent and its outgoing call come from the same values.
type Request struct {
	// Tool is the one that would run, found inside tool_execute if need be.
	Tool Tool

	wrapped bool // it came through tool_execute
	args    arguments
	rows    []arguments    // batchOrders
	unread  jsontext.Value // arguments that were not an object
	faults  []trade.Fault
	unclear string // why it can't be told which tool would run
	quote   Quote
	symbol  string // the symbol of a request whose tool has no argument for it
}

// Parse reads a call by any spelling and route. It never fails: what is wrong with the arguments becomes the faults of
// the Intent, and a call whose tool can't be told has the Treatment Refuse.
func Parse(call Call) Request {
	var f faults
	var r Request
	if bareName(call.Tool) == ExecuteTool {
		r.wrapped = true
		if call, r.unclear = f.unwrap(call.Arguments); r.unclear != "" {
			r.Tool.Name = ExecuteTool
			return r
		}
	}
	r.Tool, _ = Lookup(call.Tool)
	given, err := members(call.Arguments)
	if err != nil {
		f.add("arguments", "%v", err)
		if call.Arguments.IsValid() {
			r.unread = call.Arguments.Clone()
		}
	}
	r.args = f.distinct(given)
	if r.Tool.Effect != Read {
		r.args = f.conform(r.args, r.Tool.takes)
	}
	if takes, ok := batchRows[r.Tool.Name]; ok && len(f.list) == 0 {
		r.rows = f.batch(r.args.text("batchOrders"), takes)
	}
	r.faults = f.list
	return r
}

// unwrap finds the call inside tool_execute, or says why there is no telling.
func (f *faults) unwrap(outer jsontext.Value) (inner Call, unclear string) {
	given, err := members(outer)
	if err != nil {
		return inner, "tool_execute's arguments " + err.Error() + "."
	}
	inner.Tool = given.text("toolName")
	for _, a := range given {
		if strings.EqualFold(a.name, "toolName") && a.text() != inner.Tool {
			return inner, "tool_execute must name one tool, once, as toolName."
		}
	}
	switch bareName(inner.Tool) {
	case "":
		return inner, "tool_execute must name a tool as toolName."
	case ExecuteTool:
		return inner, "tool_execute inside tool_execute is not allowed. Name the tool itself."
	}
	for _, a := range f.distinct(given) {
		switch a.name {
		case "toolName":
		case "arguments":
			inner.Arguments = a.value
		default:
			f.add(a.name, "is not an argument of tool_execute, which takes toolName and arguments")
		}
	}
	return inner, ""
}

func (f *faults) batch(list, takes string) (rows []arguments) {
	var objects []jsontext.Value
	err := json.Unmarshal([]byte(list), &objects, jsontext.AllowDuplicateNames(true))
	if err != nil || len(objects) == 0 || len(objects) > trade.MaxLegs {
		f.add("batchOrders", "must be a list of 1 to %d orders", trade.MaxLegs)
		return nil
	}
	for i, object := range objects {
		f.leg = i + 1
		given, err := members(object)
		if err != nil {
			f.add("batchOrders", "each order %v", err)
		}
		rows = append(rows, f.conform(f.distinct(given), takes))
	}
	return rows
}

// Call encodes the outgoing call from the parsed values. A hidden tool is addressed through tool_execute.
func (r Request) Call() Call {
	return r.Routed(r.wrapped || !r.Tool.Listed)
}

// Routed encodes the outgoing call for a server that is known to hide the tool, or to list it.
func (r Request) Routed(hidden bool) Call {
	if hidden {
		return wrap(ExecuteTool, r.Tool.Name, r.Arguments())
	}
	return Call{r.Tool.Name, r.Arguments()}
}

func wrap(executeTool, tool string, args jsontext.Value) Call {
	return Call{executeTool, arguments{textArgument("toolName", tool), {"arguments", args}}.encode()}
}

// Arguments encodes the arguments of the tool itself, whatever the route.
func (r Request) Arguments() jsontext.Value {
	if r.unread != nil {
		return r.unread
	}
	return r.outgoing().encode()
}

func (r Request) outgoing() arguments {
	if r.rows != nil {
		return r.args.with(argument{"batchOrders", encodeRows(r.rows)})
	}
	return r.args
}

// String is the call as a message would name it.
func (r Request) String() string { return r.Call().String() }

// Instrument is the venue of the tool, with the symbol if the call names one.
func (r Request) Instrument() trade.Instrument {
	symbol := r.symbol
	if r.args.has("symbol") {
		symbol = trade.CleanSymbol(r.args.text("symbol"))
	}
	return trade.Instrument{Venue: r.Tool.Venue(), Symbol: symbol}
}

// WithClientIDs returns the request with a new client order id on each order that it places and that has none.
func (r Request) WithClientIDs() Request {
	if r.Tool.Effect != Place && r.Tool.Effect != CancelAndPlace {
		return r
	}
	named := func(args arguments, key string) arguments {
		if args.text(key) != "" {
			return args
		}
		return args.with(textArgument(key, trade.NewClientID()))
	}
	if _, batch := batchRows[r.Tool.Name]; batch {
		r.rows = slices.Clone(r.rows)
		for i, row := range r.rows {
			r.rows[i] = named(row, "newClientOrderId")
		}
		return r
	}
	_, slots := r.layout()
	for _, s := range slots {
		r.args = named(r.args, s.clientID)
	}
	return r
}

// Ref returns the name by which a leg's order can be asked for before the venue has given it an id.
func Ref(leg trade.Leg) trade.OrderRef {
	ref := trade.OrderRef{ClientID: leg.ClientID}
	if leg.Venue == trade.USDM && leg.Type.Triggered() {
		ref.Kind = trade.AlgoOrder
	}
	return ref
}
