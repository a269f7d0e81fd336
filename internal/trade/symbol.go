package trade

// Symbol is what a venue says of one instrument.
type Symbol struct {
	Instrument
	// Listed is false when the venue answered that it has no such symbol. The rest is then empty.
	Listed bool `json:"listed"`
	// Status is Binance's word: only TRADING takes orders.
	Status      string `json:"status,omitzero"`
	Pair        Pair   `json:"pair,omitzero"`
	MarginAsset string `json:"marginAsset,omitzero"` // futures
	ContractUSD Amount `json:"contractUsd,omitzero"` // COIN-M: the dollars in one contract
	// OrderTypes is empty when the venue didn't say. Copies of a symbol share it, so it is never changed.
	OrderTypes []OrderType `json:"orderTypes,omitempty"`
	Forbids    Forbids     `json:"forbids,omitzero"`
	Filters    Filters     `json:"filters,omitzero"`
}

// Trading reports whether the symbol takes orders.
func (s Symbol) Trading() bool { return s.Status == "TRADING" }

// Forbids lists what the venue has switched off for a symbol. A flag that it doesn't send forbids nothing.
type Forbids struct {
	Venue         bool `json:"venue,omitzero"` // isSpotTradingAllowed or isMarginTradingAllowed, by the symbol's venue
	OCO           bool `json:"oco,omitzero"`
	OTO           bool `json:"oto,omitzero"`
	Iceberg       bool `json:"iceberg,omitzero"`
	Trailing      bool `json:"trailing,omitzero"`
	QuoteSize     bool `json:"quoteSize,omitzero"` // quoteOrderQtyMarketAllowed
	CancelReplace bool `json:"cancelReplace,omitzero"`
	Amend         bool `json:"amend,omitzero"`
	Peg           bool `json:"peg,omitzero"`
}

// Filters are Binance's own limits on a symbol's orders. Each part is off when it is zero.
type Filters struct {
	Price     Range    `json:"price,omitzero"`     // PRICE_FILTER
	Lot       Range    `json:"lot,omitzero"`       // LOT_SIZE
	MarketLot Range    `json:"marketLot,omitzero"` // MARKET_LOT_SIZE
	Notional  Notional `json:"notional,omitzero"`
	Band      Band     `json:"band,omitzero"`
	// MarketTakeBound is the fraction by which a futures market order may fill away from the mark.
	MarketTakeBound Amount `json:"marketTakeBound,omitzero"`
	IcebergParts    int    `json:"icebergParts,omitzero"`
	MaxOrders       int    `json:"maxOrders,omitzero"`     // MAX_NUM_ORDERS
	MaxAlgoOrders   int    `json:"maxAlgoOrders,omitzero"` // MAX_NUM_ALGO_ORDERS
	MaxOrderLists   int    `json:"maxOrderLists,omitzero"` // MAX_NUM_ORDER_LISTS
	MaxIcebergs     int    `json:"maxIcebergs,omitzero"`   // MAX_NUM_ICEBERG_ORDERS
	MaxPosition     Amount `json:"maxPosition,omitzero"`
	TrailingAbove   Range  `json:"trailingAbove,omitzero"` // TRAILING_DELTA, in basis points
	TrailingBelow   Range  `json:"trailingBelow,omitzero"`
}

// Range is a filter's inclusive bounds and its step.
type Range struct {
	Min  Amount `json:"min,omitzero"`
	Max  Amount `json:"max,omitzero"`
	Step Amount `json:"step,omitzero"`
	// FromMin is set on futures, where steps are counted from Min and not from zero.
	FromMin bool `json:"fromMin,omitzero"`
}

func (r Range) origin() Amount {
	if r.FromMin {
		return r.Min
	}
	return Amount{}
}

// Floor returns the nearest step at or below a, ignoring the bounds.
func (r Range) Floor(a Amount) Amount { return a.Sub(r.origin()).FloorTo(r.Step).Add(r.origin()) }

// Ceil returns the nearest step at or above a, ignoring the bounds.
func (r Range) Ceil(a Amount) Amount { return a.Sub(r.origin()).CeilTo(r.Step).Add(r.origin()) }

// Nearest returns the valid value closest to a from below, or the minimum. It is a itself when a is valid.
func (r Range) Nearest(a Amount) Amount {
	if r.Max.IsPositive() {
		a = Min(a, r.Max)
	}
	return Max(r.Floor(a), r.Ceil(Max(r.Min, r.Step)))
}

// Notional bounds price × quantity.
type Notional struct {
	Filter      string `json:"filter,omitzero"` // NOTIONAL or MIN_NOTIONAL
	Min         Amount `json:"min,omitzero"`
	Max         Amount `json:"max,omitzero"`
	MinOnMarket bool   `json:"minOnMarket,omitzero"`
	MaxOnMarket bool   `json:"maxOnMarket,omitzero"`
}

// Band bounds a limit price by multiples of the reference price, which on futures is the mark.
// The futures filter is one-sided: it has only Buy.Max and Sell.Min.
type Band struct {
	Filter string `json:"filter,omitzero"` // PERCENT_PRICE or PERCENT_PRICE_BY_SIDE
	Buy    Range  `json:"buy,omitzero"`
	Sell   Range  `json:"sell,omitzero"`
}

// FitPrice puts a limit price on the tick, moving it only in the owner's favour.
func (f Filters) FitPrice(side Side, price Amount) Amount {
	if side == Buy {
		return f.Price.Floor(price)
	}
	return f.Price.Ceil(price)
}

// FitQuantity rounds a quantity down to the step for that type of order.
func (f Filters) FitQuantity(t OrderType, quantity Amount) Amount {
	quantity = f.Lot.Floor(quantity)
	if !t.Priced() {
		quantity = f.MarketLot.Floor(quantity)
	}
	return Max(quantity, Amount{})
}

// Sellable reports whether that quantity is enough for an order at that price.
func (f Filters) Sellable(quantity, price Amount) bool {
	quantity = f.Lot.Floor(quantity)
	return quantity.IsPositive() && !quantity.Below(f.Lot.Min) && !quantity.Mul(price).Below(f.Notional.Min)
}
