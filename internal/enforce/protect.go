package enforce

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ordergate/internal/blotter"
	"ordergate/internal/ledger"
	"ordergate/internal/plan"
)

// Unprotected tells the agent of each position that no stop covers, with the calls that would protect it.
// It returns "" if there is none, or if the person has turned the stop off. It reads only the ledger.
func (g *Guard) Unprotected(ctx context.Context) (string, error) {
	var notices []string
	err := g.Gate.Ledger.Read(ctx, func(v *ledger.View) error {
		holdings, err := blotter.Holdings(v, true)
		bare := slices.DeleteFunc(holdings, func(h blotter.Held) bool { return h.Unprotected.IsZero() })
		if err != nil || len(bare) == 0 {
			return err
		}
		settings, err := g.Settings()
		if err != nil || !settings.Plan.StopLoss.IsPositive() {
			return err
		}
		for _, h := range bare {
			symbol, _, err := blotter.Symbols.Get(v, h.Instrument.String())
			if err != nil {
				return err
			}
			terms := plan.Terms{Symbol: symbol, Barriers: settings.Plan, FeeRate: settings.Limits.Budget.FeeRate()}
			notices = append(notices, notice(h, plan.Protect(plan.Unprotected(h), terms)))
		}
		return nil
	})
	return strings.Join(notices, "\n"), err
}

func notice(h blotter.Held, p plan.Protection) string {
	text := fmt.Sprintf("ordergate: %s of the position in %s, entered at %s, is unprotected. %s", h.Unprotected, h.Instrument, h.EntryPrice, p.Note)
	for _, warning := range p.Warnings {
		text += " " + warning
	}
	for _, order := range p.Orders {
		text += "\nTo protect it, call " + order.Request.String()
	}
	return text
}
