package trader_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ordergate/internal/binance/agentos"
	"ordergate/internal/binance/agentos/client"
	"ordergate/internal/blotter"
	"ordergate/internal/config"
	"ordergate/internal/gate"
	"ordergate/internal/ledger"
	"ordergate/internal/orderform"
	"ordergate/internal/paper"
	"ordergate/internal/rules"
	"ordergate/internal/simmarket"
	"ordergate/internal/trade"
	"ordergate/internal/trader"
	"ordergate/internal/trader/account"
)

var ether = trade.Instrument{Venue: trade.Spot, Symbol: "ETHUSDT"}

// floor is a broker in this process, on a paper venue.
type floor struct {
	trader.Broker
	t        *testing.T
	settings *config.Settings
	market   *simmarket.Market
	venue    *paper.Venue
	calls    atomic.Int64
	behind   atomic.Int64
}

func newFloor(t *testing.T) *floor {
	f := &floor{t: t, settings: config.Defaults()}
	clock := func() time.Time { return time.Now().Add(-time.Duration(f.behind.Load())) }
	f.settings.Limits.Policy.MinSecondsBetweenLiveOrders.Off, f.settings.Limits.Policy.MaxOpenOrdersPerSymbol.Off = true, true
	f.market = simmarket.New(1, simmarket.WithClock(clock))
	f.venue = paper.New(f.market, paper.Options{Witness: func(string, []byte, error) { f.calls.Add(1) }})
	upstream, err := client.New(client.Options{URL: paper.LocalURL, Transport: f.venue.Transport()})
	if err != nil {
		t.Fatal(err)
	}
	l := ledger.Open(filepath.Join(t.TempDir(), "ledger.db"), clock)
	t.Cleanup(func() { l.Close() })
	limits := func() (*rules.Limits, error) { return &f.settings.Limits, nil }
	f.Broker = trader.Broker{Gate: &gate.Gate{Limits: limits, Market: f.market, Ledger: l, Clock: clock}, Mirror: new(account.Mirror), Upstream: upstream}
	return f
}

func (f *floor) buy(ctx context.Context, price int64) trader.Receipt {
	leg := trade.Leg{Instrument: ether, Side: trade.Buy, Type: trade.Limit, Size: trade.QuantityOn(trade.Spot, trade.MustAmount("0.009")), Price: trade.Int(price)}
	request, err := agentos.Build(trade.Order(leg))
	if err != nil {
		f.t.Error(err)
	}
	return f.Submit(ctx, trader.Submission{Door: "test", Request: request})
}

func (f *floor) live() (orders []blotter.Order) {
	err := f.Gate.Ledger.Read(f.t.Context(), func(v *ledger.View) (err error) {
		orders, err = blotter.Orders.Live(v)
		return err
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return orders
}

func TestAWarmMirrorCostsAnOrderNoOtherCall(t *testing.T) {
	f := newFloor(t)
	f.buy(t.Context(), 2490)
	before := f.calls.Load()
	if r := f.buy(t.Context(), 2491); !r.Succeeded() || f.calls.Load() != before+1 {
		t.Errorf("the second order made %d calls: %s", f.calls.Load()-before, r.Why())
	}
}

func TestParallelOrdersOnAColdMirrorStopAtTheCap(t *testing.T) {
	f := newFloor(t)
	var wg sync.WaitGroup
	for i := range int64(20) {
		wg.Go(func() { f.buy(t.Context(), 2470+i) })
	}
	wg.Wait()
	if got := f.venue.Received("spot.newOrder"); got != 8 || len(f.live()) != 8 {
		t.Errorf("%d orders of $22.30 went under a cap of $200, and the ledger has %d", got, len(f.live()))
	}
}

func TestACallerThatHangsUpStopsNothingThatHasCleared(t *testing.T) {
	f := newFloor(t)
	ctx, hangUp := context.WithCancel(t.Context())
	f.venue.Inject(paper.Fault{Tool: "spot.newOrder", Hold: hangUp})
	if r := f.buy(ctx, 2490); !r.Succeeded() || len(f.live()) != 1 || f.live()[0].State != blotter.Open {
		t.Errorf("%s: the ledger has %+v", r.Why(), f.live())
	}
}

// drifted is a server whose tools no longer take what we send.
type drifted struct{ trader.Upstream }

func (drifted) Check(context.Context, agentos.Request) error {
	return agentos.NotSent(agentos.Rejected, "spot.newOrder no longer takes price")
}

func TestAChangedSchemaReservesAndSendsNothing(t *testing.T) {
	f := newFloor(t)
	f.Upstream = drifted{f.Upstream}
	r := f.buy(t.Context(), 2490)
	x := f.execute(false)
	if r.Sent || x.Sent || len(f.live()) > 0 || f.venue.Received("spot.newOrder") > 0 || !strings.Contains(r.Why(), "no longer") || !strings.Contains(x.Decision.Summary, "no longer") {
		t.Errorf("%s, and %s: the ledger has %+v", r.Why(), x.Decision.Summary, f.live())
	}
}

func (f *floor) execute(protect bool) trader.Executed {
	form := orderform.Order{Symbol: "ETHUSDT", Side: "buy", Amount: "0.009", Price: "2490"}.Parse(false)
	t := trader.Trader{Gate: f.Gate, Settings: func() (*config.Settings, error) { return f.settings, nil }}
	return t.Execute(f.t.Context(), f.Broker, trader.Instruction{Form: form, Send: true, Protect: protect})
}

func TestReconcilersSideBySidePlaceOneProtection(t *testing.T) {
	f := newFloor(t)
	f.settings.Limits.Policy.DuplicateWindowSeconds.Off = true
	f.execute(true)
	f.market.SetPrice(ether, trade.Int(2489))
	var wg sync.WaitGroup
	for range 6 {
		other := f.Broker
		other.Mirror = new(account.Mirror)
		wg.Go(func() { other.Reconcile(t.Context()) })
	}
	wg.Wait()
	if got := f.venue.Received("spot.orderListOco"); got != 1 {
		t.Errorf("%d OCOs were sent for one fill", got)
	}
}

func TestAClockSetBackDoesNotHideACancel(t *testing.T) {
	f := newFloor(t)
	f.buy(t.Context(), 2490)
	f.behind.Store(int64(time.Hour))
	if all := f.CancelAll(t.Context(), "test"); !all.Done || len(f.live()) > 0 {
		t.Errorf("%+v: the ledger still has %+v", all, f.live())
	}
	if r := f.buy(t.Context(), 2491); !r.Succeeded() {
		t.Errorf("the mirror didn't follow the clock: %s", r.Why())
	}
}

func TestATradeThatTheAccountAlreadyShowedCountsOnce(t *testing.T) {
	t.Run("a second ahead", func(t *testing.T) { tradeCountsOnce(t, 0, time.Second) })
	t.Run("minutes ahead", func(t *testing.T) { tradeCountsOnce(t, 5*time.Minute, time.Minute) })
}

// tradeCountsOnce hears a step at a time from a venue that dates each trade so far after the moment when it is heard.
func tradeCountsOnce(t *testing.T, ahead, step time.Duration) {
	for _, venue := range []trade.Venue{trade.Spot, trade.USDM} {
		f, in := newFloor(t), trade.Instrument{Venue: venue, Symbol: "ETHUSDT"}
		hear := func(report trade.Report) {
			if _, err := f.Gate.Settle(t.Context(), blotter.Settlement{Venue: venue, Source: trade.Observed, Report: report}, nil); err != nil {
				t.Fatal(err)
			}
			f.behind.Add(-int64(step))
		}
		byHand := func(id string, side trade.Side, quantity int64) {
			hear(trade.Report{Fills: []trade.Fill{{Instrument: in, OrderID: id, TradeID: id, Side: side, Quantity: trade.Int(quantity), Price: trade.Int(2500), At: f.Gate.Clock().Add(ahead)}}})
		}
		byHand("1", trade.Buy, 5)
		hear(trade.Report{Account: trade.Account{
			Balances:  trade.Known([]trade.Balance{{Asset: "ETH", Free: trade.Int(3)}}, trade.Observed, f.Gate.Clock()),
			Positions: trade.Known([]trade.Position{{Symbol: "ETHUSDT", Quantity: trade.Int(3), EntryPrice: trade.Int(2500)}}, trade.Observed, f.Gate.Clock()),
		}})
		byHand("2", trade.Sell, 2) // before the read, but Binance's clock is ahead
		byHand("3", trade.Sell, 1) // after it
		var held []blotter.Held
		err := f.Gate.Ledger.Read(t.Context(), func(v *ledger.View) (err error) {
			held, err = blotter.Holdings(v, true)
			return err
		})
		if err != nil || len(held) != 1 || !held[0].Quantity.Equal(trade.Int(2)) {
			t.Errorf("%s: the ledger holds %+v, want 2: %v", venue, held, err)
		}
	}
}

// withMargin adds a margin account to the paper venue, with one order in the cross account and one in an isolated one.
type withMargin struct {
	trader.Upstream
	mu        sync.Mutex
	cancelled map[bool]bool // guarded by mu; by whether the account is the isolated one
}

func (m *withMargin) Send(ctx context.Context, call agentos.Call) (agentos.Reply, error) {
	request := agentos.Parse(call)
	action, isMargin := strings.CutPrefix(request.Tool.Name, "margin.")
	if !isMargin {
		return m.Upstream.Send(ctx, call)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	isolated, text := strings.Contains(string(request.Arguments()), "TRUE"), "[]"
	row := func(asset, free string) string {
		return fmt.Sprintf(`{"asset":%q,"free":%q,"locked":"0","borrowed":"0","interest":"0","totalAsset":%[2]q}`, asset, free)
	}
	switch {
	case action == "queryCrossMarginAccountDetails":
		text = `{"totalAssetOfBtc":"0.001","totalLiabilityOfBtc":"0","userAssets":[` + row("USDT", "80") + `]}`
	case action == "queryIsolatedMarginAccountInfo":
		text = `{"assets":[{"symbol":"BNBUSDT","indexPrice":"600","baseAsset":` + row("BNB", "0") + `,"quoteAsset":` + row("USDT", "30") + `}]}`
	case action == "marginAccountCancelAllOpenOrdersOnASymbol":
		m.cancelled[isolated] = true
	case action == "queryMarginAccountsOpenOrders" && !m.cancelled[isolated]:
		text = fmt.Sprintf(`[{"symbol":"BNBUSDT","orderId":%d,"clientOrderId":"web%[1]d","price":"590","origQty":"0.02","executedQty":"0",`+
			`"status":"NEW","type":"LIMIT","side":"BUY","isIsolated":%t}]`, map[bool]int{false: 1, true: 2}[isolated], isolated)
	}
	return agentos.Reply{Text: text}, nil
}

func TestIsolatedMarginAccountsAreReadAndCancelledToo(t *testing.T) {
	f := newFloor(t)
	margin := &withMargin{Upstream: f.Upstream, cancelled: map[bool]bool{}}
	f.Upstream = margin
	r := f.Reader().Reconcile(t.Context(), trade.Margin)
	read := f.Mirror.Account(trade.Margin, time.Now())
	if len(r.Problems) > 0 || len(r.Foreign) != 2 || read.Balance("USDT", "").Free.String() != "80" || read.Balance("USDT", "BNBUSDT").Free.String() != "30" {
		t.Errorf("%+v, with the account %+v", r, read)
	}
	if all := trader.CancelAll(t.Context(), margin); !all.Done || len(all.Cancelled) != 2 || len(margin.cancelled) != 2 {
		t.Errorf("%+v", all)
	}
}
