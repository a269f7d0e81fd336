package enforce_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"ordergate/internal/blotter"
	"ordergate/internal/paper"
	"ordergate/internal/rules"
	"ordergate/internal/testbed"
	"ordergate/internal/testbed/doors"
)

const (
	live    = "mode: live\n"
	unpaced = live + "policy: {minSecondsBetweenLiveOrders: off, maxOpenOrdersPerSymbol: off, allowMarketOrders: true, allowedVenues: [spot, usdm]}\n"
	// marketBuy takes about $20.
	marketBuy = `{"symbol":"BTCUSDT","side":"BUY","type":"MARKET","quantity":"0.00025"}`
)

// buy returns an order of $19.75 that rests. No two values of i give twins.
func buy(i int) string {
	return object(fmt.Sprintf(btc+"side=BUY type=LIMIT timeInForce=GTC quantity=0.00025 price=%.2f", 79000-float64(i)/100))
}

// want checks that a call succeeded, or with a rule that it was refused for that.
func want(t *testing.T, a doors.Answer, rule string) doors.Answer {
	t.Helper()
	if rule == "" && !a.OK() || rule != "" && !a.Broke(rule) {
		t.Fatalf("want the rule %q, got %s", rule, a)
	}
	return a
}

func halt(t *testing.T, r *doors.Rig) {
	_, err := blotter.StopTrading(t.Context(), r.OpenLedger("ledger.db"), blotter.Halt, "a person", "lunch")
	r.Must(err)
}

func TestParallelOrdersStopAtTheCap(t *testing.T) {
	for _, c := range []struct {
		rule, settings string
		// moved leaves the spot wallet before the orders.
		moved, fit int
	}{
		{rule: "daily_cap", settings: "spend: {maxDailyUsd: 197.5}", fit: 10},
		{rule: "exposure_cap", settings: "budget: {maxAssetUsd: 138.25}", fit: 7},
		{rule: "insufficient_balance", settings: "preflight: {maxBalancePercent: off}", moved: 900, fit: 5},
	} {
		t.Run(c.rule, func(t *testing.T) {
			doors.Each(t, unpaced+c.settings, func(t *testing.T, r *doors.Rig, door string) {
				if c.moved > 0 {
					_, err := r.Venue.Call(t.Context(), doors.Token, "wallet.userUniversalTransfer", fmt.Appendf(nil, `{"type":"MAIN_UMFUTURE","asset":"USDT","amount":%d}`, c.moved))
					r.Must(err)
				}
				agent := r.Agent(door)
				agent.Call("spot.getAccount", "{}")
				answers := make([]doors.Answer, 50)
				var wg sync.WaitGroup
				for i := range answers {
					wg.Go(func() { answers[i] = agent.Call("spot.newOrder", buy(i)) })
				}
				wg.Wait()
				placed := 0
				for _, a := range answers {
					if a.OK() {
						placed++
					} else {
						want(t, a, c.rule)
					}
				}
				if sent := r.Venue.Received("spot.newOrder"); placed != c.fit || sent != c.fit {
					t.Errorf("%d orders were placed and %d sent, want %d", placed, sent, c.fit)
				}
			})
		})
	}
}

func TestHaltHoldsAcrossRestartsAndProcesses(t *testing.T) {
	doors.Each(t, unpaced, func(t *testing.T, r *doors.Rig, door string) {
		agent := r.Agent(door)
		want(t, doors.Obey(agent, "spot.newOrder", marketBuy), "")
		want(t, agent.Call("spot.newOrder", buy(0)), "")
		halt(t, r)
		want(t, agent.Call("spot.newOrder", buy(1)), "halted")

		r.Gate.Ledger = r.OpenLedger("ledger.db")
		agent = r.Agent(door)
		want(t, doors.Obey(agent, "spot.newOrder", buy(1)), "halted")
		want(t, agent.Call("spot.deleteOpenOrders", object(btc)), "")
		want(t, agent.Call("spot.newOrder", object(btc+"side=SELL type=MARKET quantity=0.00024")), "")
	})
}

func TestCancelPassesWhateverIsBroken(t *testing.T) {
	for name, spoil := range map[string]func(*doors.Rig){
		"ledger":   func(r *doors.Rig) { r.BreakLedger() },
		"settings": func(r *doors.Rig) { r.Configure("policy: {maxOrderUsd: lots}") },
		"dry run":  func(r *doors.Rig) { r.Configure("mode: dry-run") },
	} {
		t.Run(name, func(t *testing.T) {
			doors.Each(t, unpaced, func(t *testing.T, r *doors.Rig, door string) {
				agent := r.Agent(door)
				ids := [2]string{}
				for i := range ids {
					ids[i] = testbed.Field(want(t, doors.Obey(agent, "spot.newOrder", buy(i)), "").Text, "orderId")
				}
				spoil(r)
				for i, agent := range []doors.Agent{agent, r.Agent(door)} {
					if a := agent.Call("spot.newOrder", buy(9)); a.Verdict == "" || !strings.Contains(a.Text, "Nothing was sent") {
						t.Errorf("an order was answered with %s", a)
					}
					want(t, agent.Call("spot.deleteOrder", object(btc+"orderId="+ids[i])), "")
					want(t, agent.Call("spot.getAccount", "{}"), "")
				}
				if all, open := r.Orders(); all != 2 || open != 0 {
					t.Errorf("Binance has had %d orders, and %d are open", all, open)
				}
			})
		})
	}
}

func TestDryRunGivesTheVerdictAndHoldsNothing(t *testing.T) {
	doors.Each(t, "mode: dry-run", func(t *testing.T, r *doors.Rig, door string) {
		a := doors.Obey(r.Agent(door), "spot.newOrder", buy(0))
		if a.Verdict != rules.Cleared || !a.Failed || !strings.Contains(a.Text, "dry run") || !strings.Contains(a.Text, "mode: live") {
			t.Errorf("got %s", a)
		}
		if sent, spent := r.Venue.Received("spot.newOrder"), r.Status().SpentUSD; sent != 0 || !spent.IsZero() {
			t.Errorf("%d orders were sent, and $%s is held", sent, spent)
		}
	})
}

func TestApprovalAdmitsOneExactOrder(t *testing.T) {
	doors.Each(t, live+"policy: {approveAboveUsd: 10}", func(t *testing.T, r *doors.Rig, door string) {
		agent := r.Agent(door)
		asked := want(t, doors.Obey(agent, "spot.newOrder", buy(0)), "approval_required")
		tickets := r.Status().Tickets
		if len(tickets) != 1 || !strings.Contains(asked.Text, "ordergate approve "+tickets[0].ID) {
			t.Fatalf("%d tickets for %s", len(tickets), asked)
		}
		_, err := blotter.Answer(t.Context(), r.Gate.Ledger, tickets[0].ID, true, "a person")
		r.Must(err)
		want(t, agent.Call("spot.newOrder", buy(1)), "approval_required")
		want(t, agent.Call("spot.newOrder", buy(0)), "")
		r.Wait(time.Minute / 2)
		want(t, doors.Obey(agent, "spot.newOrder", buy(0)), "approval_required")
	})
}

func TestApprovalLastsTenMinutesWhateverTheClockDoes(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		name          string
		before, after time.Duration
		rule          string
	}{
		{"in time", 0, 9 * time.Minute, ""},
		{"late", 0, 11 * time.Minute, "approval_required"},
		{"in time behind a set-back clock", -day, 9 * time.Minute, ""},
		{"late behind a set-back clock", -day, 11 * time.Minute, "approval_required"},
		{"set back since", 0, -day, "approval_required"},
	} {
		t.Run(c.name, func(t *testing.T) {
			doors.Each(t, live+"policy: {approveAboveUsd: 10}", func(t *testing.T, r *doors.Rig, door string) {
				agent := r.Agent(door)
				want(t, doors.Obey(agent, "spot.newOrder", buy(0)), "approval_required")
				r.Wait(c.before)
				_, err := blotter.Answer(t.Context(), r.Gate.Ledger, r.Status().Tickets[0].ID, true, "a person")
				r.Must(err)
				r.Wait(c.after)
				want(t, doors.Obey(agent, "spot.newOrder", buy(0)), c.rule)
			})
		})
	}
}

func TestALapsedApprovalStaysVoidWhenTheClockCatchesUp(t *testing.T) {
	doors.Each(t, live+"policy: {approveAboveUsd: 10}", func(t *testing.T, r *doors.Rig, door string) {
		agent := r.Agent(door)
		for _, answer := range []struct {
			yes  bool
			then time.Duration
		}{{true, -3 * time.Minute}, {false, 4 * time.Minute}} {
			want(t, doors.Obey(agent, "spot.newOrder", buy(0)), "approval_required")
			_, err := blotter.Answer(t.Context(), r.Gate.Ledger, r.Status().Tickets[0].ID, answer.yes, "a person")
			r.Must(err)
			r.Wait(answer.then)
		}
		if a := want(t, doors.Obey(agent, "spot.newOrder", buy(0)), "approval_required"); !strings.Contains(a.Text, "denied") {
			t.Errorf("got %s", a)
		}
	})
}

func TestRetryAfterATimeoutIsRefused(t *testing.T) {
	for _, fault := range []paper.FaultKind{paper.TimeoutAfter, paper.TimeoutBefore, paper.DropAfter, paper.DropBefore} {
		t.Run(string(fault), func(t *testing.T) {
			doors.Each(t, unpaced, func(t *testing.T, r *doors.Rig, door string) {
				agent := r.Agent(door)
				r.Venue.Inject(paper.Fault{Kind: fault, Tool: "spot.newOrder"})
				if a := doors.Obey(agent, "spot.newOrder", marketBuy); a.Verdict != "" || !a.Failed || !strings.Contains(a.String(), "may") {
					t.Fatalf("got %s", a)
				}
				r.Wait(5 * time.Second)
				want(t, agent.Call("spot.newOrder", marketBuy), "duplicate_order")
				if sent, spent := r.Venue.Received("spot.newOrder"), r.Status().SpentUSD.Round(0).String(); sent != 1 || spent != "20" {
					t.Errorf("%d orders were sent, and $%s counts as spent", sent, spent)
				}
			})
		})
	}
}

func TestUnprotectedFillComesWithItsProtection(t *testing.T) {
	for _, c := range []struct{ venue, tool, entry, cancel string }{
		{"spot", "spot.newOrder", marketBuy, "spot.deleteOpenOrders"},
		{"usdm", "futures_usds.newOrder", object("symbol=ETHUSDT side=BUY type=MARKET quantity=0.009 newOrderRespType=RESULT"), "futures_usds.cancelAllAlgoOpenOrders"},
	} {
		t.Run(c.venue, func(t *testing.T) {
			doors.Each(t, unpaced, func(t *testing.T, r *doors.Rig, door string) {
				agent := r.Agent(door)
				filled := want(t, doors.Obey(agent, c.tool, c.entry), "")
				calls := doors.Calls(filled.Advice)
				if len(calls) == 0 || !strings.Contains(filled.Advice, "unprotected") {
					t.Fatalf("after a fill: %s", filled)
				}
				for _, call := range calls {
					if a := want(t, agent.Call(call.Tool, string(call.Arguments)), ""); a.Advice != "" {
						t.Errorf("with the stop in place: %s", a.Advice)
					}
				}
				r.Wait(time.Second)
				cancelled := want(t, agent.Call(c.cancel, object("symbol="+testbed.Field(c.entry, "symbol"))), "")
				if !strings.Contains(cancelled.Advice, "unprotected") {
					t.Errorf("with the stop cancelled: %s", cancelled)
				}
			})
		})
	}
}

func TestConvertIsSizedByItsQuote(t *testing.T) {
	doors.Each(t, unpaced, func(t *testing.T, r *doors.Rig, door string) {
		accept := func(dollars string) doors.Answer {
			quote := want(t, r.Agent(door).Call("convert.sendQuoteRequest", object("fromAsset=USDT toAsset=BTC fromAmount="+dollars)), "")
			return doors.Obey(r.Agent(door), "convert.acceptQuote", object("quoteId="+testbed.Field(quote.Text, "quoteId")))
		}
		want(t, accept("200"), "order_cap")
		want(t, accept("20"), "")
		want(t, r.Agent(door).Call("convert.acceptQuote", object("quoteId=never-heard")), "invalid_order")
		if spent := r.Status().SpentUSD.Round(0).String(); spent != "20" {
			t.Errorf("$%s counts as spent", spent)
		}
	})
}

func TestLackOfFundsAtBinancePausesTrading(t *testing.T) {
	doors.Each(t, unpaced, func(t *testing.T, r *doors.Rig, door string) {
		agent := r.Agent(door)
		r.Venue.Inject(paper.Fault{Kind: paper.Refuse, Tool: "spot.newOrder", Rejection: paper.Rejection{Code: -2010, Msg: "Account has insufficient balance for requested action."}})
		if a := doors.Obey(agent, "spot.newOrder", buy(0)); !strings.Contains(a.Text, "-2010") {
			t.Fatalf("got %s", a)
		}
		want(t, agent.Call("spot.newOrder", buy(1)), "halted")
		if spent := r.Status().SpentUSD; !spent.IsZero() {
			t.Errorf("a rejected order holds $%s", spent)
		}
	})
}

func TestExitThatLacksItsCoinsPausesNothing(t *testing.T) {
	doors.Each(t, "mode: live\npolicy: {minSecondsBetweenLiveOrders: off, allowMarketOrders: true}", func(t *testing.T, r *doors.Rig, door string) {
		agent := r.Agent(door)
		stop := doors.Calls(doors.Obey(agent, "spot.newOrder", `{"symbol":"BTCUSDT","side":"BUY","type":"MARKET","quantity":"0.00025"}`).Advice)[0]
		r.Venue.Inject(paper.Fault{Kind: paper.Refuse, Tool: "spot.orderListOco", Rejection: paper.Rejection{Code: -2010, Msg: "Account has insufficient balance for requested action."}})
		if a := agent.Call(stop.Tool, string(stop.Arguments)); !strings.Contains(a.Text, "-2010") || len(r.Status().Stops) > 0 {
			t.Errorf("after %s the stops are %v", a, r.Status().Stops)
		}
	})
}

func TestArgumentsThatCanBeReadTwoWays(t *testing.T) {
	doors.Each(t, unpaced, func(t *testing.T, r *doors.Rig, door string) {
		agent := r.Agent(door)
		agent.Call("spot.getAccount", "{}")
		for _, more := range []string{`"quantity":"1"`, `"QUANTITY":"1"`, `"quoteOrderQty":"9000"`, `"size":"1"`} {
			want(t, agent.Call("spot.newOrder", strings.TrimSuffix(marketBuy, "}")+","+more+"}"), "invalid_order")
		}
		want(t, agent.Call("tool_execute", `{"toolName":"spot.getAccount","toolName":"spot.newOrder","arguments":`+marketBuy+`}`), "tool_not_allowed")
		if n := r.Venue.Received("spot.newOrder"); n != 0 {
			t.Errorf("%d orders reached Binance", n)
		}
	})
}
