package trade

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Venue is one of Binance's markets.
type Venue string

// The venues.
const (
	Spot   Venue = "spot"
	Margin Venue = "margin"
	USDM   Venue = "usdm"
	COINM  Venue = "coinm"
)

// ParseVenue reads a venue in any case. Nothing means spot, and "futures" means USD-M.
func ParseVenue(text string) (Venue, error) {
	switch name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(text))); name {
	case "":
		return Spot, nil
	case "futures":
		return USDM, nil
	case "spot", "margin", "usdm", "coinm":
		return Venue(name), nil
	}
	return "", fmt.Errorf("%.40q is not a venue: use spot, margin, usdm or coinm", text)
}

// Futures reports whether v trades contracts.
func (v Venue) Futures() bool { return v == USDM || v == COINM }

// Instrument is a symbol on a venue.
type Instrument struct {
	Venue  Venue  `json:"venue"`
	Symbol string `json:"symbol"`
}

func (i Instrument) String() string { return string(i.Venue) + ":" + i.Symbol }

// CleanSymbol spells a symbol as Binance does: "btc/usdt" is BTCUSDT.
func CleanSymbol(text string) string {
	return strings.ToUpper(separators.Replace(strings.TrimSpace(text)))
}

var separators = strings.NewReplacer("/", "", "-", "")

// ValidSymbol reports whether text could be a symbol or an asset. Binance lists some that aren't ASCII.
func ValidSymbol(text string) bool {
	foreign := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	return text != "" && utf8.RuneCountInString(text) <= 40 && !strings.ContainsFunc(text, foreign)
}

// Pair names what a symbol trades, and in what it is priced.
type Pair struct {
	Base  string `json:"base"`
	Quote string `json:"quote"`
}

// DollarPair splits an instrument that is priced in one of the dollar assets, from its name alone.
// COIN-M contracts are priced in USD.
func (i Instrument) DollarPair(dollarAssets []string) (Pair, bool) {
	name := i.Symbol
	if i.Venue.Futures() {
		name, _, _ = strings.Cut(name, "_")
	}
	if i.Venue == COINM {
		dollarAssets = []string{"USD"}
	}
	for _, quote := range dollarAssets {
		if base, ok := strings.CutSuffix(name, quote); ok && base != "" {
			return Pair{base, quote}, true
		}
	}
	return Pair{}, false
}

// Side is the direction of an order.
type Side string

// The sides.
const (
	Buy  Side = "BUY"
	Sell Side = "SELL"
)

// CleanSide spells a side as Binance does. Intent.Validate refuses one that is neither.
func CleanSide(text string) Side { return Side(strings.ToUpper(strings.TrimSpace(text))) }

// Opposite returns the other side.
func (s Side) Opposite() Side {
	if s == Buy {
		return Sell
	}
	return Buy
}

// Signed returns quantity as the change that it makes to a position.
func (s Side) Signed(quantity Amount) Amount {
	if s == Sell {
		return quantity.Neg()
	}
	return quantity
}

// PositionSide is the half of a hedge-mode position. It is empty in one-way mode, where Binance says BOTH.
type PositionSide string

// The halves of a hedge-mode position.
const (
	Long  PositionSide = "LONG"
	Short PositionSide = "SHORT"
)

// ClosedBy reports whether an order on that side can only shrink this half.
func (p PositionSide) ClosedBy(side Side) bool {
	return p == Long && side == Sell || p == Short && side == Buy
}
