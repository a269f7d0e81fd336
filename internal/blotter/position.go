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

// usualMinimumUSD tells dust from a holding where the symbol's own minimum has never been read.
var usualMinimumUSD = trade.Int(5)

// Position is what the fills of one slot come to.
type Position struct {
	Slot trade.Slot `json:"slot"`
	Views[position.Position]
	// Symbol, Pair, Price and Rate are those of the last trade, and value the position where no market is read.
	Symbol string       `json:"symbol"`
	Pair   trade.Pair   `json:"pair,omitzero"`
	Price  trade.Amount `json:"price,omitzero"`
	Rate   trade.Amount `json:"rate,omitzero"`
	// Priced is set once the price is the venue's, after which the agent's word doesn't move it.
	Priced  bool          `json:"priced,omitzero"`
	Filters trade.Filters `json:"filters,omitzero"`
	At      time.Time     `json:"at"`
}

// Positions are live while anything is held.
var Positions = ledger.Table[Position]{Name: "positions", Memo: ledger.NewMemo[Position](), Key: func(p Position) ledger.Key {
	return ledger.Key{ID: p.Slot.String(), Live: !p.All.Quantity.IsZero() || !p.Confirmed.Quantity.IsZero()}
}}

// Instrument returns where the position was last traded.
func (p Position) Instrument() trade.Instrument {
	return trade.Instrument{Venue: p.Slot.Venue, Symbol: p.Symbol}
}

func (p *Position) note(f Fill) {
	if f.Kind == StatedExit || !f.Trusted && p.Priced && !p.Confirmed.Quantity.IsZero() {
		return
	}
	p.Symbol, p.Pair, p.Price, p.Rate, p.Priced, p.At = f.Symbol, f.Pair, f.Price, f.Rate, f.Trusted, f.At
}

func (p Position) save(tx *ledger.Tx) error {
	symbol, _, err := Symbols.Get(tx.View, p.Instrument().String())
	if err != nil {
		return err
	}
	p.Filters = trade.Filters{Lot: symbol.Filters.Lot, Notional: symbol.Filters.Notional}
	return Positions.PutChanged(tx, p)
}

// usd values a quantity of the position at its last price.
func (p Position) usd(quantity trade.Amount) trade.Amount {
	if contract := trade.Max(p.All.Contract.USD, p.Confirmed.Contract.USD); contract.IsPositive() {
		return quantity.Abs().Mul(contract)
	}
	return quantity.Abs().Mul(p.Price).Mul(p.Rate).Round(8)
}

// dust reports whether a quantity is too small to sell. Any futures position can be closed.
func (p Position) dust(quantity trade.Amount) bool {
	switch {
	case !quantity.Abs().IsPositive():
		return true
	case p.Slot.Venue.Futures():
		return false
	case p.Filters.Notional.Min.IsZero():
		return p.usd(quantity).Below(usualMinimumUSD)
	}
	return !p.Filters.Sellable(quantity.Abs(), p.Price)
}

// holding is the position as a door sees it. One that enforces lets only the venue's word make it closable,
// and values it at the larger of the two views.
func (p Position) holding(enforcing bool) rules.Holding {
	seen, larger := p.All, p.All.Quantity
	if enforcing {
		seen, larger = p.Confirmed, trade.Max(p.All.Quantity.Abs(), p.Confirmed.Quantity.Abs())
	}
	return rules.Holding{
		Slot: p.Slot, Asset: cmp.Or(p.Pair.Base, p.Slot.Name), Quantity: seen.Quantity, EntryPrice: seen.EntryPrice(),
		USD: p.usd(larger), Dust: p.dust(larger),
	}
}

func holdings(v *ledger.View, enforcing bool) ([]rules.Holding, error) {
	positions, err := Positions.Live(v)
	all := make([]rules.Holding, len(positions))
	for i, p := range positions {
		all[i] = p.holding(enforcing)
	}
	return all, err
}

// Held is a position that is more than dust, with how much of it no stop covers.
type Held struct {
	trade.Instrument
	PositionSide trade.PositionSide `json:"positionSide,omitzero"`
	Pair         trade.Pair         `json:"pair,omitzero"`
	// Quantity is negative when short. EntryPrice is in the symbol's quote asset.
	Quantity   trade.Amount `json:"quantity"`
	EntryPrice trade.Amount `json:"entryPrice"`
	USD        trade.Amount `json:"valueUsd"`
	// Confirmed is false when some of the position rests on the agent's word.
	Confirmed bool `json:"confirmed"`
	// Unprotected has no sign, and is zero when the rest is too small for an order.
	Unprotected trade.Amount `json:"unprotected,omitzero"`
	Since       time.Time    `json:"lastFillAt"`
}

// Slot names the position.
func (h Held) Slot() trade.Slot { return trade.SlotOf(h.Instrument, h.Pair.Base, h.PositionSide) }

// Holdings returns the open positions: by the venue's word alone if confirmed is set, else by all that we were told.
func Holdings(v *ledger.View, confirmed bool) ([]Held, error) {
	positions, err := Positions.Live(v)
	if err != nil || len(positions) == 0 {
		return nil, err
	}
	live, err := Orders.Live(v)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(positions, func(a, b Position) int { return cmp.Compare(a.Slot.String(), b.Slot.String()) })
	var all []Held
	for _, p := range positions {
		h := p.holding(confirmed)
		if p.dust(h.Quantity) {
			continue
		}
		held := Held{p.Instrument(), p.Slot.Half, p.Pair, h.Quantity, h.EntryPrice, p.usd(h.Quantity), h.Quantity.Equal(p.Confirmed.Quantity), trade.Amount{}, p.At}
		if !p.Slot.Venue.Futures() && p.Rate.IsPositive() {
			held.EntryPrice = held.EntryPrice.Div(p.Rate).Round(10)
		}
		if bare := uncovered(p.Slot, h.Quantity, live, confirmed); bare.IsPositive() && !p.dust(bare) {
			held.Unprotected = bare
		}
		all = append(all, held)
	}
	return all, nil
}

// uncovered returns how much of a position no live stop would close.
func uncovered(slot trade.Slot, quantity trade.Amount, live []Order, confirmed bool) trade.Amount {
	bare := quantity.Abs()
	for _, o := range live {
		closes := (o.Leg.Side == trade.Sell) == quantity.IsPositive()
		if o.Slot() != slot || !closes || !o.Leg.Type.Stop() || o.Vanished || confirmed && !o.Trusted {
			continue
		}
		if o.Leg.Size.Unit == trade.WholePosition && slot.Venue.Futures() {
			return trade.Amount{}
		}
		bare = bare.Sub(o.Remaining())
	}
	return bare
}

// StillHeld returns those of a slot's fills that came since its position was last closed, oldest first.
// If confirmed is set, only the venue's word closes it.
func StillHeld(v *ledger.View, slot trade.Slot, fills []Fill, confirmed bool) ([]Fill, error) {
	fills = slices.DeleteFunc(slices.SortedFunc(slices.Values(fills), inOrder), func(f Fill) bool { return f.Slot != slot })
	held, _, err := Positions.Get(v, slot.String())
	if err != nil || len(fills) == 0 {
		return nil, err
	}
	since, err := Fills.Since(v, slot.String(), fills[0].At)
	for _, end := range since {
		before, closed := end.Before.All, end.Result.All.Closed
		if confirmed {
			before, closed = end.Before.Confirmed, end.Result.Confirmed.Closed
		}
		if closed.IsPositive() && held.dust(before.Quantity.Abs().Sub(closed)) || end.Kind == Aligned && held.dust(end.Quantity) {
			fills = slices.DeleteFunc(fills, func(f Fill) bool { return inOrder(f, end) < 0 })
		}
	}
	return fills, err
}
