// Package equity marks what the account is worth, net of transfers, and halts trading when a day's loss passes its limit.
//
// Binance lists no transfer between a main account and its sub-account. So a change in worth that neither prices nor
// fills explain is taken for one. Start with Take, and with Marks for the curve.
package equity

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ordergate/internal/binance/agentos"
	"ordergate/internal/blotter"
	"ordergate/internal/ledger"
	"ordergate/internal/rules"
	"ordergate/internal/trade"
	"ordergate/internal/trader/account"
)

const (
	// MarkKind is the kind of the records that store a Mark.
	MarkKind = "equity"
	// HaltedBy is who the ledger says halted trading, when the loss did.
	HaltedBy = "the daily loss limit"
	// keepEvery is how often a mark is stored while only prices change. Every mark is judged.
	keepEvery = 5 * time.Minute
	// lateFills is how long before a mark a trade may be dated and still come to light after it.
	lateFills = time.Hour
	// overlap is how long before a read of the account a trade may be dated and still be missing from it.
	overlap = 2 * time.Second
)

// Funding, interest and the moment at which a price is read move the worth a little with no fill to show for it.
// A change up to leastTransfer, and this share of what is held, is put down to them.
var leastTransfer, noise = trade.Int(1), trade.MustAmount("0.002")

// Mark is the account's worth at one time.
type Mark struct {
	At time.Time `json:"at"`
	// EquityUSD is all the wallets together, open positions included.
	EquityUSD trade.Amount `json:"equityUsd"`
	// TransfersUSD is what came in, less what went out, since the first mark.
	TransfersUSD trade.Amount `json:"transfersUsd"`
	// LossUSD is the fall in NetUSD over 24 hours, or since the last loss halt if that is later. A gain is negative.
	LossUSD trade.Amount `json:"lossUsd"`
	// Tripped is set from the mark that passed the limit for as long as the halt then holds.
	Tripped bool `json:"tripped,omitzero"`
	// LastTripped dates the latest such mark. A person who resumes has accepted the loss up to it.
	LastTripped time.Time `json:"lastTripped,omitzero"`
	// Stakes are what was held once every fill up to the one numbered LastFill had executed.
	Stakes   []Stake `json:"stakes,omitempty"`
	LastFill int64   `json:"lastFill,omitzero"`
	// UnexplainedUSD is the fall that was counted as a loss while the trades that could explain it were unread.
	UnexplainedUSD trade.Amount `json:"unexplainedUsd,omitzero"`
}

// NetUSD is the worth with the transfers taken out: the figure to chart.
func (m Mark) NetUSD() trade.Amount { return m.EquityUSD.Sub(m.TransfersUSD) }

// Marks is found by time.
var Marks = ledger.Table[Mark]{Name: "equity", Key: func(m Mark) ledger.Key {
	return ledger.Key{ID: m.At.UTC().Format(time.RFC3339Nano), At: m.At}
}}

// Take marks the account, which must just have been reconciled; whole says whether that met no problem.
// It halts trading if the loss is over enforce.maxDailyLossUsd.
func Take(ctx context.Context, r account.Reader, whole bool) (m Mark, _ error) {
	limits, err := r.Gate.Limits()
	if err != nil {
		return m, err
	}
	var last Mark
	var fills []blotter.Fill
	var held []blotter.Held
	err = r.Gate.Ledger.Read(ctx, func(v *ledger.View) error {
		marks, err := Marks.Newest(v, "", time.Time{}, 1)
		if m.At = v.Now; err != nil {
			return err
		}
		from := m.At
		if len(marks) > 0 {
			last, from = marks[0], marks[0].At
		}
		// The ledger's time stands still behind a clock that was set back. A mark of the same date would replace the one
		// from which the loss is counted.
		if !m.At.After(last.At) {
			m.At = last.At.Add(time.Microsecond)
		}
		if fills, err = blotter.Fills.Since(v, "", from.Add(-lateFills)); err != nil {
			return err
		}
		held, err = blotter.Holdings(v, true)
		return err
	})
	if err != nil {
		return m, err
	}
	if m.EquityUSD, err = worth(ctx, r.Upstream); err != nil {
		return m, err
	}
	moves := movesSince(last, fills, limits.DollarAssets)
	stakes, read := stakesOf(ctx, r, held, limits.DollarAssets)
	known, raced := !read.IsZero(), false
	m.LastFill = last.LastFill
	for _, f := range fills {
		m.LastFill, raced = max(m.LastFill, f.Number), raced || f.Trusted && f.IsTrade() && f.At.After(read.Add(-overlap))
	}
	if !known || raced && !last.At.IsZero() {
		stakes = netted(moves)
	}
	prices := pricesOf(ctx, r.Gate.Market, slices.Concat(stakes, moves), limits.DollarAssets)
	m.Stakes, m.TransfersUSD, m.LastTripped = repriced(stakes, prices, last.Stakes), last.TransfersUSD, last.LastTripped
	if !last.At.IsZero() {
		m.explain(last, moves, prices, whole && known)
	}
	err = judge(ctx, r.Gate.Ledger, &m, last, limits.Enforce.MaxDailyLossUSD)
	return m, err
}

func worth(ctx context.Context, upstream agentos.Sender) (total trade.Amount, _ error) {
	request := agentos.ReadWallets()
	reply, err := upstream.Send(ctx, request.Call())
	if err != nil {
		return total, err
	}
	wallets, err := request.Wallets(reply)
	for _, w := range wallets {
		total = total.Add(w.Value)
	}
	return total, err
}

// explain puts the part of the change in worth that trading doesn't explain down to transfers.
// While something that could explain a fall is unread, the fall is a loss.
func (m *Mark) explain(last Mark, moves []Stake, prices map[trade.Instrument]trade.Amount, sure bool) {
	change, tolerance := m.EquityUSD.Sub(last.EquityUSD), leastTransfer
	var tradesLost trade.Amount
	for i, s := range moves {
		if now, priced := prices[s.Instrument]; priced && s.Price.IsPositive() {
			change, tolerance = change.Sub(s.gain(now)), tolerance.Add(s.usd().Mul(noise))
			if i >= len(last.Stakes) {
				tradesLost = tradesLost.Sub(s.gain(now))
			}
		} else if s.usd().Above(leastTransfer) {
			sure = false
		}
	}
	// Trades that come to light now may explain a fall that has been counted. Taken for a deposit, it would count again.
	counted := trade.Max(trade.Min(last.UnexplainedUSD, trade.Min(change, tradesLost)), trade.Amount{})
	if change = change.Sub(counted); !sure {
		m.UnexplainedUSD = last.UnexplainedUSD.Sub(counted).Sub(trade.Min(change, trade.Amount{})).Round(8)
	}
	if change.Abs().Above(tolerance) && (sure || change.IsPositive()) {
		m.TransfersUSD = m.TransfersUSD.Add(change.Round(8))
	}
}

// judge halts before it stores the mark, so that a crash between the two can't leave the loss accepted and trading open.
func judge(ctx context.Context, l *ledger.Ledger, m *Mark, last Mark, limit rules.Limit) error {
	err := l.Read(ctx, func(v *ledger.View) error {
		from := slices.MaxFunc([]time.Time{m.At.Add(-blotter.Day), m.LastTripped}, time.Time.Compare)
		window, err := Marks.Since(v, "", from)
		if err != nil {
			return err
		}
		if len(window) > 0 {
			m.LossUSD = window[0].NetUSD().Sub(m.NetUSD())
		}
		_, halted, err := blotter.Stops.Get(v, string(blotter.Halt))
		m.Tripped = last.Tripped && halted
		return err
	})
	if err != nil {
		return err
	}
	if limit.PassedBy(m.LossUSD) {
		reason := fmt.Sprintf("the account lost $%s within 24 hours, open positions included, and enforce.maxDailyLossUsd is $%s", m.LossUSD.Fixed(2), limit)
		if _, err := blotter.StopTrading(ctx, l, blotter.Halt, HaltedBy, reason); err != nil {
			return err
		}
		m.Tripped = true
	}
	same := func(a, b Stake) bool { return a.Instrument == b.Instrument && a.Quantity.Equal(b.Quantity) }
	if m.At.Sub(last.At) < keepEvery && m.Tripped == last.Tripped && !limit.PassedBy(m.LossUSD) &&
		m.TransfersUSD.Equal(last.TransfersUSD) && slices.EqualFunc(m.Stakes, last.Stakes, same) {
		return nil
	}
	if m.Tripped {
		m.LastTripped = m.At
	}
	return l.Write(ctx, func(tx *ledger.Tx) error {
		if err := Marks.Put(tx, *m); err != nil {
			return err
		}
		return ledger.Append(tx, MarkKind, struct {
			EquityUSD trade.Amount `json:"equityUsd"`
			LossUSD   trade.Amount `json:"lossUsd"`
		}{m.EquityUSD, m.LossUSD})
	})
}
