package proxy_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ordergate/internal/blotter"
	"ordergate/internal/ledger"
	"ordergate/internal/paper"
	"ordergate/internal/paper/exchange"
	"ordergate/internal/proxy"
	"ordergate/internal/rules"
	"ordergate/internal/simmarket"
	"ordergate/internal/testbed/doors"
	"ordergate/internal/trade"
	"ordergate/internal/trader/equity"
)

const roomy = `
mode: live
policy: {minSecondsBetweenLiveOrders: off, allowMarketOrders: true, allowedVenues: [spot, usdm], maxOrderUsd: off, allowShorts: true,
  cooldownMinutesAfterExit: off, maxDrawdownQuoteUsdt: off}
preflight: {maxBalancePercent: off}
spend: {maxTransactionUsd: off, maxDailyUsd: off}
`

const (
	// bigBuy is $800, which loses $10 for each $1,000 that BTC falls.
	bigBuy  = `{"symbol":"BTCUSDT","side":"BUY","type":"MARKET","quantity":"0.01"}`
	ethBid  = `{"symbol":"ETHUSDT","side":"BUY","type":"LIMIT","timeInForce":"GTC","quantity":"0.01","price":"2400"}`
	farStop = `{"symbol":"BTCUSDT","side":"SELL","type":"STOP_LOSS_LIMIT","timeInForce":"GTC","quantity":"0.009","stopPrice":"50000","price":"49900"}`
)

// watcher is a proxy whose timer the test works.
type watcher struct {
	*doors.Rig
	doors.Client
	t *testing.T
	p *proxy.Proxy
}

func watch(t *testing.T, r *doors.Rig) watcher {
	p, agent := start(r)
	passes(t, agent.Call("spot.time", "{}"))
	return watcher{r, agent, t, p}
}

// at moves BTC, lets time pass, makes a pass, and returns the last mark that is stored.
func (w watcher) at(price string, after time.Duration) (m equity.Mark) {
	w.t.Helper()
	w.Price("BTCUSDT", price)
	w.Wait(after)
	w.Must(w.p.Pass(w.t.Context()))
	w.Must(w.Gate.Ledger.Read(w.t.Context(), func(v *ledger.View) error {
		marks, err := equity.Marks.Newest(v, "", time.Time{}, 1)
		m = marks[0]
		return err
	}))
	w.Wait(time.Second)
	return m
}

func (w watcher) halted(want bool) {
	w.t.Helper()
	if stops := w.Status().Stops; (len(stops) == 1 && stops[0].By == equity.HaltedBy) != want {
		w.t.Fatalf("the stops are %v", stops)
	}
}

// transfer moves USDT between the spot wallet and the main account, of which Binance keeps no list that an agent can read.
func (w watcher) transfer(usdt int64) {
	w.Must(w.Venue.Inspect(paper.DefaultUID, func(x *exchange.Exchange) {
		x.Books().Spot["USDT"] = x.Books().Spot["USDT"].Add(trade.Int(usdt))
	}))
}

func TestDailyLossHaltsAndCancelsOpeningOrders(t *testing.T) {
	r := doors.New(t, roomy)
	w := watch(t, r)
	w.at("80000", 0)
	for _, order := range []string{bigBuy, ethBid, farStop} {
		passes(t, w.Call("spot.newOrder", order))
	}
	w.at("75200", time.Hour)
	w.halted(false)

	// The proxy is down while the limit is passed.
	w = watch(t, r)
	if m := w.at("75000", time.Hour); m.LossUSD.Round(0).String() != "51" || !m.TransfersUSD.IsZero() {
		t.Errorf("marked %+v", m)
	}
	w.halted(true)
	if open := r.Status().Open; len(open) != 1 || !open[0].Stop {
		t.Errorf("the ledger has these open: %v", open)
	}
	if _, open := r.Orders(); open != 1 {
		t.Errorf("%d orders are open at Binance", open)
	}

	w = watch(t, r)
	w.at("80000", 30*time.Hour)
	if a := w.Call("spot.newOrder", ethBid); !a.Broke("halted") {
		t.Errorf("a day later, with the loss made good: %s", a)
	}
}

func TestResumingAcceptsTheLossSoFar(t *testing.T) {
	w := watch(t, doors.New(t, roomy))
	passes(t, w.Call("spot.newOrder", bigBuy))
	w.at("74000", time.Minute)
	w.halted(true)
	_, err := blotter.Resume(t.Context(), w.Gate.Ledger, "a person")
	w.Must(err)
	w.at("70000", time.Minute)
	w.halted(false)
	passes(t, w.Call("spot.newOrder", ethBid))
	w.at("68000", time.Minute)
	w.halted(true)
}

func TestClockSetBackForgivesNoLoss(t *testing.T) {
	w := watch(t, doors.New(t, roomy))
	w.at("80000", 0)
	w.Wait(-time.Hour)
	passes(t, w.Call("spot.newOrder", bigBuy))
	w.at("77000", time.Minute)
	w.halted(false)
	w.at("74000", time.Minute)
	w.halted(true)
}

func TestLossOlderThanADayDoesNotCount(t *testing.T) {
	w := watch(t, doors.New(t, roomy))
	passes(t, w.Call("spot.newOrder", bigBuy))
	for price := 77000; price > 65000; price -= 3000 {
		w.at(fmt.Sprint(price), 20*time.Hour)
		w.halted(false)
	}
}

func TestTransfersAreNeitherLossNorProfit(t *testing.T) {
	w := watch(t, doors.New(t, roomy))
	passes(t, w.Call("spot.newOrder", bigBuy))
	w.at("80000", time.Minute)
	w.transfer(-150)
	if m := w.at("79000", time.Minute); m.TransfersUSD.Round(0).String() != "-150" || m.LossUSD.Round(0).String() != "11" {
		t.Errorf("after a withdrawal: %+v", m)
	}
	w.halted(false)
	w.transfer(5000)
	if m := w.at("74000", time.Minute); m.TransfersUSD.Round(0).String() != "4850" || m.LossUSD.Round(0).String() != "61" {
		t.Errorf("after a deposit: %+v", m)
	}
	w.halted(true)
}

func TestALossWhoseTradesAreReadLateCountsOnce(t *testing.T) {
	for _, deposit := range []int64{0, 100} {
		w := watch(t, doors.New(t, roomy))
		passes(t, w.Call("spot.newOrder", bigBuy))
		w.at("80000", time.Minute)
		w.Price("BTCUSDT", "77000")
		_, err := w.Venue.Call(t.Context(), doors.Token, "spot.newOrder", []byte(`{"symbol":"BTCUSDT","side":"SELL","type":"MARKET","quantity":"0.00999"}`))
		w.Must(err)
		w.Price("BTCUSDT", "80000")
		w.Venue.Inject(paper.Fault{Kind: paper.RateLimited, Tool: "spot.myTrades", Times: 3}) // once for each allowed symbol
		w.Wait(time.Minute)
		if w.p.Pass(t.Context()) == nil {
			t.Fatal("the trades were read")
		}
		w.transfer(deposit)
		if m := w.at("80000", 10*time.Minute); m.LossUSD.Round(0).String() != "32" || !m.TransfersUSD.Round(0).Equal(trade.Int(deposit)) {
			t.Errorf("with a deposit of %d the loss is %s, and transfers are %s", deposit, m.LossUSD, m.TransfersUSD)
		}
		w.halted(false)
	}
}

func TestEachKindOfLossCounts(t *testing.T) {
	for name, lose := range map[string]func(w watcher){
		"a round trip between two marks": func(w watcher) {
			passes(w.t, w.Call("spot.newOrder", bigBuy))
			w.Price("BTCUSDT", "74000")
			passes(w.t, w.Call("spot.newOrder", `{"symbol":"BTCUSDT","side":"SELL","type":"MARKET","quantity":"0.00999"}`))
			w.at("90000", time.Minute)
		},
		"a short": func(w watcher) {
			passes(w.t, w.Call("futures_usds.newOrder", strings.Replace(bigBuy, "BUY", "SELL", 1)))
			w.at("86000", time.Minute)
		},
		"a liquidation": func(w watcher) {
			_, err := w.Venue.Call(w.t.Context(), doors.Token, "futures_usds.changeMarginType", []byte(`{"symbol":"BTCUSDT","marginType":"ISOLATED"}`))
			w.Must(err)
			passes(w.t, w.Call("futures_usds.newOrder", bigBuy))
			w.at("80000", time.Minute)
			w.at("30000", time.Minute)
		},
		"coins that the agent didn't buy": func(w watcher) {
			w.Must(w.Venue.Inspect(paper.DefaultUID, func(x *exchange.Exchange) {
				x.Books().Spot["BTC"] = trade.MustAmount("0.01")
			}))
			w.at("80000", time.Minute)
			w.at("74000", time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, doors.New(t, roomy))
			w.at("80000", 0)
			lose(w)
			w.halted(true)
		})
	}
}

func TestFallThatCannotBeExplainedForLackOfPricesIsALoss(t *testing.T) {
	w := watch(t, doors.New(t, roomy))
	passes(t, w.Call("spot.newOrder", bigBuy))
	w.at("80000", time.Minute)
	down := simmarket.New(1)
	down.SetFault(simmarket.Every, simmarket.Fault{Status: 503})
	w.Gate.Market = down
	w.at("74000", time.Minute)
	w.halted(true)
}

func TestNothingOpensWhileTheLossIsUnknown(t *testing.T) {
	r := doors.New(t, roomy)
	w := watch(t, r)
	passes(t, w.Call("spot.newOrder", bigBuy))
	r.Venue.Inject(paper.Fault{Kind: paper.TimeoutBefore, Tool: "wallet.queryUserWalletBalance", Times: paper.Always})
	r.Wait(3 * time.Minute)
	if a := w.Call("spot.newOrder", ethBid); a.Verdict != rules.Unreadable || !strings.Contains(a.Text, "maxDailyLossUsd") {
		t.Errorf("got %s", a)
	}
	passes(t, w.Call("spot.newOrder", farStop))
	r.Configure(roomy + "enforce: {maxDailyLossUsd: off}")
	passes(t, w.Call("spot.newOrder", ethBid))
}

func TestStopDoesNotWaitForAMarkThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, doors.New(t, roomy))
		passes(t, w.Call("spot.newOrder", bigBuy))
		release := make(chan struct{})
		defer synctest.Wait()
		defer close(release)
		w.Venue.Inject(paper.Fault{Tool: "wallet.queryUserWalletBalance", Hold: func() { <-release }})
		w.Wait(3 * time.Minute)
		began := time.Now()
		if passes(t, w.Call("spot.newOrder", farStop)); time.Since(began) > 10*time.Second {
			t.Errorf("the stop waited %s", time.Since(began))
		}
		if a := w.Call("spot.newOrder", ethBid); a.Verdict != rules.Unreadable {
			t.Errorf("an opening order got %s", a)
		}
	})
}

func TestDryRunLeavesThePersonsOwnOrders(t *testing.T) {
	r := doors.New(t, roomy)
	w := watch(t, r)
	passes(t, w.Call("spot.newOrder", bigBuy))
	passes(t, w.Call("spot.newOrder", ethBid))
	_, err := r.Venue.Call(t.Context(), doors.Token, "spot.newOrder", []byte(strings.Replace(ethBid, "2400", "2300", 1)))
	r.Must(err)
	for _, step := range []struct {
		mode string
		open int
	}{{"mode: dry-run", 1}, {"mode: live", 0}} {
		r.Configure(step.mode)
		w.at("74000", time.Minute)
		w.halted(true)
		if _, open := r.Orders(); open != step.open {
			t.Errorf("with %s, %d orders are open", step.mode, open)
		}
	}
}
