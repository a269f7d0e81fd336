package blotter

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"ordergate/internal/ledger"
	"ordergate/internal/rules"
	"ordergate/internal/trade"
)

const (
	// TicketPatience is how long a ticket waits for a person.
	TicketPatience = time.Hour
	// AnswerLife is for how long their answer holds.
	AnswerLife = 10 * time.Minute
	// hostSlack is how far the clock of one host may be behind that of another, on which the person answered.
	hostSlack = time.Minute
)

// TicketState is how a request for approval stands.
type TicketState string

// The states of a ticket.
const (
	Pending  TicketState = "pending"
	Approved TicketState = "approved"
	Denied   TicketState = "denied"
	Used     TicketState = "used"
	// Void is an approval that lapsed and was replaced. It would otherwise stand again once the clock had caught up.
	Void TicketState = "void"
)

// Ticket asks a person to admit one exact order, once. Its ID is that of the decision that raised it.
type Ticket struct {
	ID          string       `json:"id"`
	Fingerprint string       `json:"fingerprint"`
	Door        string       `json:"door"`
	Intent      trade.Intent `json:"intent"`
	USD         trade.Amount `json:"usd"`
	State       TicketState  `json:"state"`
	At          time.Time    `json:"at"`
	ExpiresAt   time.Time    `json:"expiresAt"`
	// AnsweredAt is by the clock, and the other times by the ledger.
	AnsweredAt time.Time `json:"answeredAt,omitzero"`
}

// Lapsed reports whether a yes is too old, or of unknown age, by a clock that was set back.
func (t Ticket) Lapsed(v *ledger.View) bool {
	age := v.Clock.Sub(t.AnsweredAt)
	return t.State == Approved && (age < -hostSlack || age > AnswerLife)
}

// Tickets is found by when each expires, and by fingerprint.
var Tickets = ledger.Table[Ticket]{Name: "tickets", Key: func(t Ticket) ledger.Key { return ledger.Key{ID: t.ID, At: t.ExpiresAt, Topic: t.Fingerprint} }}

// fingerprint names an order by all but its client ids, which differ on each attempt.
func fingerprint(in trade.Intent) (string, error) {
	in.ListClientID, in.Legs = "", slices.Clone(in.Legs)
	for i := range in.Legs {
		in.Legs[i].ClientID = ""
	}
	encoded, err := json.Marshal(in)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:]), err
}

// readTickets finds the ticket that stands for the intent, and the approvals of it that have lapsed.
func (s *Standing) readTickets(v *ledger.View) error {
	mark, err := fingerprint(s.question.Intent)
	if err != nil {
		return err
	}
	tickets, err := Tickets.Since(v, mark, v.Now)
	for _, t := range tickets {
		if t.Lapsed(v) {
			s.lapsed = append(s.lapsed, t)
		} else if s.ticket == nil && t.State != Used && t.State != Void {
			s.ticket = &t
		}
	}
	return err
}

// Ticket returns the ticket that stands for a decision which lacks only approval, and raises one if there is none.
func (s *Standing) Ticket(tx *ledger.Tx, door string, d rules.Decision) (Ticket, error) {
	if s.ticket != nil {
		return *s.ticket, nil
	}
	for _, t := range s.lapsed {
		t.State = Void
		if err := Tickets.Put(tx, t); err != nil {
			return Ticket{}, err
		}
	}
	mark, err := fingerprint(s.question.Intent)
	if err != nil {
		return Ticket{}, err
	}
	t := Ticket{ID: d.ID, Fingerprint: mark, Door: door, Intent: s.question.Intent, USD: d.SpendUSD, State: Pending, At: tx.Now, ExpiresAt: tx.Now.Add(TicketPatience)}
	return t, Tickets.Put(tx, t)
}

func (s *Standing) useTicket(tx *ledger.Tx) error {
	if s.ticket == nil || s.ticket.State != Approved {
		return nil
	}
	s.ticket.State = Used
	return Tickets.Put(tx, *s.ticket)
}

// PendingTickets returns those that wait for a person, oldest first.
func PendingTickets(v *ledger.View) ([]Ticket, error) {
	tickets, err := Tickets.Since(v, "", v.Now)
	return slices.DeleteFunc(tickets, func(t Ticket) bool { return t.State != Pending }), err
}

// Answer is a person's yes or no to a ticket. A yes that hasn't been used can still be turned into a no.
func Answer(ctx context.Context, l *ledger.Ledger, id string, approve bool, by string) (t Ticket, err error) {
	err = l.Write(ctx, func(tx *ledger.Tx) error {
		var found bool
		switch t, found, err = Tickets.Get(tx.View, id); {
		case err != nil:
			return err
		case !found:
			return fmt.Errorf("there is no ticket %.60q: `ordergate trader status` lists those that wait", id)
		case t.State == Void || approve && t.Lapsed(tx.View):
			return fmt.Errorf("the approval of ticket %s has lapsed: the agent must send the order again for a new one", id)
		case t.State == Used || t.State == Denied || t.State == Approved && approve:
			return fmt.Errorf("ticket %s is already %s", id, t.State)
		case tx.Now.After(t.ExpiresAt):
			return fmt.Errorf("ticket %s expired at %s: the agent must send the order again for a new one", id, t.ExpiresAt.Format(time.RFC3339))
		}
		if t.State, t.AnsweredAt, t.ExpiresAt = Denied, tx.Clock, tx.Now.Add(AnswerLife); approve {
			t.State = Approved
		}
		if err := Tickets.Put(tx, t); err != nil {
			return err
		}
		return ledger.Append(tx, "approval", action{Did: string(t.State), On: id, By: by})
	})
	return t, err
}
