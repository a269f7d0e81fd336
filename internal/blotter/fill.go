package blotter

import (
	"cmp"
	"slices"
	"time"

	"ordergate/internal/ledger"
	"ordergate/internal/position"
	"ordergate/internal/rules"
	"ordergate/internal/trade"
)

// FillKind says what a Fill stands for.
type FillKind string

// The kinds of fill. Only the first two are trades.
const (
	Traded FillKind = "trade"
	// Provisional is quantity that the venue says has executed, until its trades are read. Its fee is an estimate.
	Provisional FillKind = "provisional"
	// Countered is what a trade on a pair with no dollar asset does to its quote asset.
	Countered FillKind = "counter"
	// StatedExit is an exit of which the agent gave only the profit.
	StatedExit FillKind = "stated"
	// Aligned sets the position to Quantity, on a person's word or the venue's account.
	Aligned FillKind = "aligned"
)

// Fill is one change to a position.
type Fill struct {
	ID   string   `json:"id"`
	Kind FillKind `json:"kind"`
	trade.Fill
	Order   string     `json:"order,omitzero"`
	Slot    trade.Slot `json:"slot"`
	Pair    trade.Pair `json:"pair,omitzero"`
	Trusted bool       `json:"trusted,omitzero"`
	// Number orders fills of the same instant.
	Number int64 `json:"number"`

	// Rate is the dollars in one unit of the quote asset.
	Rate     trade.Amount      `json:"rate"`
	Contract position.Contract `json:"contract,omitzero"`
	USD      trade.Amount      `json:"usd,omitzero"`
	FeeUSD   trade.Amount      `json:"feeUsd,omitzero"`
	// Role is the one that the gate gave the order. It is empty for an order that wasn't judged.
	Role       rules.Role `json:"role,omitzero"`
	ReduceOnly bool       `json:"reduceOnly,omitzero"`
	Stop       bool       `json:"stop,omitzero"`
	// AtMost is set on an Aligned fill whose Quantity is a balance, which bounds the position and adds nothing to it.
	AtMost bool `json:"atMost,omitzero"`

	// Before is the position that the fill met, from which it is replayed when an earlier one arrives late.
	Before Views[position.Position] `json:"before,omitzero"`
	Result Views[Result]            `json:"result,omitzero"`
}

// Views is a figure twice: from all that we were told, and from the venue's word alone.
type Views[T any] struct {
	All       T `json:"all,omitzero"`
	Confirmed T `json:"confirmed,omitzero"`
}

// Result is what a fill closed, and the profit on that after fees.
type Result struct {
	Closed    trade.Amount `json:"closed,omitzero"`
	ProfitUSD trade.Amount `json:"profitUsd,omitzero"`
}

// Fills is found by time, by slot and by order. The live ones are the venue's that still wait for their trades.
var Fills = ledger.Table[Fill]{Name: "fills", Memo: ledger.NewMemo[Fill](), Key: func(f Fill) ledger.Key {
	return ledger.Key{ID: f.ID, At: f.At, Live: f.Kind == Provisional && f.Trusted, Topic: f.Slot.String(), Link: f.Order}
}}

// IsTrade reports whether the fill is an execution at the venue, and not bookkeeping.
func (f Fill) IsTrade() bool { return f.Kind == Traded || f.Kind == Provisional }

func inOrder(a, b Fill) int {
	return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Number, b.Number), cmp.Compare(a.ID, b.ID))
}

// result is what the fill realised, as a door sees it. One that enforces takes no profit on the agent's word.
func (f Fill) result(enforcing bool) Result {
	switch {
	case !enforcing:
		return f.Result.All
	case f.Trusted:
		return f.Result.Confirmed
	}
	return Result{f.Result.All.Closed, trade.Min(f.Result.All.ProfitUSD, trade.Amount{})}
}

// spend is what the fill counts toward the daily cap. Of an order that wasn't judged, that is the part which closed nothing.
func (f Fill) spend(enforcing bool) trade.Amount {
	switch {
	case !f.IsTrade() || f.Role == rules.Closing || f.ReduceOnly && f.Venue.Futures():
		return trade.Amount{}
	case f.Role != "":
		return f.USD
	}
	return part(f.USD, f.Quantity.Sub(f.result(enforcing).Closed), f.Quantity)
}

// exits sums what each order realised, oldest first.
func exits(fills []Fill, enforcing bool) []rules.Exit {
	var all []rules.Exit
	byOrder := map[string]int{}
	for _, f := range fills {
		r := f.result(enforcing)
		if r.Closed.IsZero() && r.ProfitUSD.IsZero() && f.Kind != StatedExit {
			continue
		}
		e := rules.Exit{Symbol: f.Symbol, Asset: cmp.Or(f.Pair.Base, f.Symbol), At: f.At, ProfitUSD: r.ProfitUSD, Stop: f.Stop}
		name := cmp.Or(f.Order, f.ID)
		if f.Kind == Countered {
			e, name = rules.Exit{At: f.At, ProfitUSD: r.ProfitUSD}, name+" counter"
		}
		if i, seen := byOrder[name]; seen {
			all[i].At, all[i].ProfitUSD = e.At, all[i].ProfitUSD.Add(e.ProfitUSD)
		} else {
			byOrder[name], all = len(all), append(all, e)
		}
	}
	slices.SortStableFunc(all, func(a, b rules.Exit) int { return a.At.Compare(b.At) })
	return all
}

// applyTo changes a position by the fill. Coins are priced in dollars, since any pair may trade them; contracts keep their own price.
func (f Fill) applyTo(p *position.Position) Result {
	price, dollarsPerUnit := f.Price.Mul(f.Rate), trade.Int(1)
	if f.Venue.Futures() {
		if price, dollarsPerUnit = f.Price, f.Rate; f.Contract.Inverse() {
			dollarsPerUnit = f.Price
		}
	}
	switch f.Kind {
	case StatedExit:
		closed := p.Quantity.Abs()
		*p = position.Position{}
		return Result{closed, f.Realized}
	case Aligned:
		if p.Quantity.IsNegative() != f.Quantity.IsNegative() || f.Quantity.IsZero() {
			*p = position.Position{}
		}
		p.Contract = f.Contract
		p.Trade(f.Quantity.Sub(p.Quantity), price, trade.Amount{})
		return Result{}
	}
	p.Contract = f.Contract
	quantity, fee := f.Side.Signed(f.Quantity), f.FeeUSD.Div(dollarsPerUnit)
	if !f.Venue.Futures() && f.FeeAsset == f.Pair.Base {
		quantity = quantity.Sub(f.Fee)
	}
	apply := p.Trade
	if f.ReduceOnly || f.Venue == trade.Spot && f.Side == trade.Sell {
		apply = p.Reduce
	}
	r := apply(quantity, price, fee)
	if r.Closed.IsZero() && !f.Realized.IsZero() || f.ReduceOnly && f.Venue.Futures() && r.Closed.Below(f.Quantity) {
		// The venue closed a position whose entry we never saw, so only it knows the profit.
		r = position.Result{Closed: f.Quantity, Profit: f.Realized.Sub(fee)}
	}
	return Result{r.Closed, r.Profit.Mul(dollarsPerUnit).Round(8)}
}

// book adds, replaces and drops fills, and replays each position from the earliest of them on.
func book(tx *ledger.Tx, put, drop []Fill) error {
	from := map[trade.Slot]time.Time{}
	var slots []trade.Slot
	for _, f := range slices.Concat(put, drop) {
		if at, seen := from[f.Slot]; !seen {
			from[f.Slot], slots = f.At, append(slots, f.Slot)
		} else {
			from[f.Slot] = earliest(at, f.At)
		}
	}
	for _, slot := range slots {
		if err := replay(tx, slot, from[slot], put, drop); err != nil {
			return err
		}
	}
	return nil
}

func replay(tx *ledger.Tx, slot trade.Slot, from time.Time, put, drop []Fill) error {
	held, _, err := Positions.Get(tx.View, slot.String())
	if err != nil {
		return err
	}
	fills, err := Fills.Since(tx.View, slot.String(), from)
	if err != nil {
		return err
	}
	if len(fills) > 0 {
		held.Views = slices.MinFunc(fills, inOrder).Before
	}
	among := func(list []Fill, f Fill) bool {
		return slices.ContainsFunc(list, func(g Fill) bool { return g.ID == f.ID })
	}
	for _, f := range fills {
		if among(drop, f) && !among(put, f) {
			if err := Fills.Delete(tx, f.ID); err != nil {
				return err
			}
		}
	}
	fills = slices.DeleteFunc(fills, func(f Fill) bool { return among(drop, f) || among(put, f) })
	for _, f := range put {
		if f.Slot == slot {
			fills = append(fills, f)
		}
	}
	slices.SortFunc(fills, inOrder)
	held.Slot = slot
	for _, f := range fills {
		f.Before = held.Views
		applied := f
		if f.AtMost {
			applied.Quantity = trade.Min(f.Quantity, held.Confirmed.Quantity)
		}
		f.Result = Views[Result]{All: applied.applyTo(&held.All)}
		if f.Trusted {
			f.Result.Confirmed = applied.applyTo(&held.Confirmed)
		}
		held.note(f)
		if err := Fills.PutChanged(tx, f); err != nil {
			return err
		}
	}
	return held.save(tx)
}
