// Package blotter keeps the trading state in the ledger's tables: reservations, orders, fills, positions and halts.
//
// It remembers whose word each thing is. What an agent merely reported never changes what the venue said, and at a
// door that enforces it only tightens. Functions that take a Tx leave the record to their caller; those that take a
// Ledger write their own. Start with Totals, Reserve and Settle.
package blotter

import (
	"bytes"

	"github.com/go-json-experiment/json"

	"ordergate/internal/ledger"
	"ordergate/internal/trade"
)

// Symbols holds each symbol as it was last read, for when the market can't be.
var Symbols = ledger.Table[trade.Symbol]{Name: "symbols", Memo: ledger.NewMemo[trade.Symbol](), Key: func(s trade.Symbol) ledger.Key {
	return ledger.Key{ID: s.String()}
}}

// RememberSymbol keeps a listed symbol's terms.
func RememberSymbol(tx *ledger.Tx, s trade.Symbol) error {
	if !s.Listed {
		return nil
	}
	return Symbols.PutChanged(tx, s)
}

func storedAlike[T any](old, value T) bool {
	before, _ := json.Marshal(old)
	after, err := json.Marshal(value)
	return err == nil && bytes.Equal(before, after)
}

// part returns amount × some / all, or the whole amount when all isn't known.
func part(amount, some, all trade.Amount) trade.Amount {
	if !all.IsPositive() || !some.Below(all) {
		return amount
	}
	return amount.Mul(trade.Max(some, trade.Amount{})).Div(all)
}
