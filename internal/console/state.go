package console

import (
	"net/http"
	"slices"

	"ordergate/internal/blotter"
	"ordergate/internal/ledger"
	"ordergate/internal/tools"
)

// state is what the page asks for every few seconds.
type state struct {
	Status tools.Status `json:"status"`
	// Records is the journal's size. The page reads the rest again only when it grows.
	Records int64    `json:"records"`
	Day     counts   `json:"day"`
	Tickets []ticket `json:"tickets"`
	// Disputed are positions that the venue shows and that the agent has reported smaller or gone.
	Disputed []blotter.Held `json:"disputed"`
}

type ticket struct {
	blotter.Ticket
	Words []string `json:"words"`
}

func (c *console) state(r *http.Request) (s state, err error) {
	// The size is read first, so that a record which arrives meanwhile is seen as news next time.
	var confirmed []blotter.Held
	err = c.desk.Ledger.Read(r.Context(), func(v *ledger.View) error {
		s.Records = v.Size
		tickets, err := blotter.Tickets.Since(v, "", v.Now)
		if err != nil {
			return err
		}
		for _, t := range tickets {
			if t.State == blotter.Pending || t.State == blotter.Approved && !t.Lapsed(v) {
				s.Tickets = append(s.Tickets, ticket{t, t.Intent.Words()})
			}
		}
		if confirmed, err = blotter.Holdings(v, true); err != nil {
			return err
		}
		s.Day, err = c.tally.count(v)
		return err
	})
	if err != nil {
		return s, err
	}
	s.Status, err = c.desk.Status(r.Context())
	s.Disputed = slices.DeleteFunc(confirmed, func(h blotter.Held) bool {
		return slices.ContainsFunc(s.Status.Positions, func(told blotter.Held) bool {
			return told.Slot() == h.Slot() && !told.Quantity.Abs().Below(h.Quantity.Abs())
		})
	})
	return s, err
}
