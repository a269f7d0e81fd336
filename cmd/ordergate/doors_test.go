package main_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ordergate/internal/binance/agentos"
	"ordergate/internal/paper"
	"ordergate/internal/paper/exchange"
	"ordergate/internal/testbed"
	"ordergate/internal/testbed/doors"
	"ordergate/internal/testenv"
	"ordergate/internal/trade"
	"ordergate/internal/trader"
)

const (
	liveUnpaced = "mode: live\npolicy: {minSecondsBetweenLiveOrders: off, allowMarketOrders: true}\n"
	bitcoinBid  = `{"symbol":"BTCUSDT","side":"BUY","type":"LIMIT","timeInForce":"GTC","quantity":"0.00025","price":"79000"}`
	bitcoinBuy  = `{"symbol":"BTCUSDT","side":"BUY","type":"MARKET","quantity":"0.00025"}`
)

// signedBed is an installation whose Binance is a paper venue on loopback, with Binance's sign-in.
type signedBed struct {
	*testbed.Bed
	tb      testing.TB
	venue   *paper.Venue
	binance string
}

func newSignedBed(tb testing.TB, settings string) signedBed { return signedBedOn(tb, settings, true) }

// signedBedOn chooses whether the venue streams its replies in sessions, or answers any request with plain JSON.
func signedBedOn(tb testing.TB, settings string, streamed bool) signedBed {
	b := signedBed{Bed: testbed.New(tb), tb: tb}
	b.venue = paper.New(b.Market, paper.Options{OAuth: true, Streamed: streamed, Tokens: map[string]int64{doors.Token: paper.DefaultUID}})
	server := httptest.NewServer(b.venue)
	tb.Cleanup(server.Close)
	b.binance = server.URL
	b.Env = append(b.Env, "ORDERGATE_BINANCE_MCP_URL="+server.URL+paper.Path, "BINANCE_AGENT_LIVE=1")
	b.Configure(settings)
	return b
}

func (b signedBed) openOrders() (n int) {
	if err := b.venue.Inspect(paper.DefaultUID, func(x *exchange.Exchange) { n = len(x.AllOpen()) }); err != nil {
		b.tb.Fatal(err)
	}
	return n
}

// running is a process that serves MCP over HTTP.
type running struct {
	*exec.Cmd
	tb     testing.TB
	url    string
	output *bufio.Scanner
	said   strings.Builder
}

var mcpAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+/mcp`)

func serving(tb testing.TB, bed *testbed.Bed, args ...string) *running {
	tb.Helper()
	r := &running{Cmd: bed.Command(append(args, "--listen", "127.0.0.1:0")...), tb: tb}
	output, input, err := os.Pipe()
	if err == nil {
		r.Stdout, r.Stderr, r.output = input, input, bufio.NewScanner(output)
		err = r.Start()
	}
	if err != nil {
		tb.Fatal(err)
	}
	input.Close()
	tb.Cleanup(func() { _ = r.Wait(); output.Close() })
	r.url = r.await(mcpAddress)
	return r
}

func (b signedBed) liveProxy() *running {
	return serving(b.tb, b.Bed, "proxy", "--live", "--confirm", trader.ConfirmPhrase)
}

// await reads the output up to a match, and returns that.
func (r *running) await(pattern *regexp.Regexp) string {
	r.tb.Helper()
	for r.output.Scan() {
		r.said.WriteString(r.output.Text() + "\n")
		if found := pattern.FindString(r.output.Text()); found != "" {
			return found
		}
	}
	r.tb.Fatalf("it ended with no %s:\n%s", pattern, r.said.String())
	return ""
}

// send makes a request to a path of the door, with headers as name, value.
func (r *running) send(method, path, body string, headers ...string) (status int, text string) {
	request, err := http.NewRequest(method, strings.TrimSuffix(r.url, "/mcp")+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func (r *running) call(tool, arguments string) string {
	_, text := r.send(http.MethodPost, "/mcp", doors.ToolCall(tool, arguments), "Authorization", "Bearer "+doors.Token)
	return agentos.Unwrap([]byte(text)).Text
}

func (r *running) places(order string) {
	r.tb.Helper()
	if text := r.call("spot.newOrder", order); testbed.Field(text, "orderId") == testbed.Absent {
		r.tb.Fatalf("the order got %s", text)
	}
}

// hook gives the binary one event, and returns its reason for a denial.
func (b signedBed) hook(event string) string {
	cmd := b.Command("hook")
	cmd.Stdin = strings.NewReader(event)
	out, err := cmd.Output()
	if err != nil {
		b.tb.Fatalf("hook: %v", err)
	}
	if len(out) == 0 {
		return ""
	}
	return testbed.Field(string(out), "hookSpecificOutput.permissionDecisionReason")
}

// throughHook makes a call as a host would, and returns the reason for a denial.
func (b signedBed) throughHook(id, tool, arguments string) string {
	use := doors.Use{ID: id, Tool: tool, Arguments: arguments}
	if reason := b.hook(use.Event("PreToolUse", "")); reason != "" {
		return reason
	}
	text, err := b.venue.Call(b.tb.Context(), doors.Token, tool, []byte(arguments))
	if err != nil {
		b.tb.Fatal(err)
	}
	b.hook(use.Event("PostToolUse", fmt.Sprintf(`,"tool_response":[{"type":"text","text":%q}]`, text)))
	return ""
}

func TestTypeScriptClientSignsInThroughTheProxyAndTrades(t *testing.T) {
	node, modules := testenv.Program(t, "node"), testenv.Variable(t, "ORDERGATE_TEST_NODE_MODULES")
	b := newSignedBed(t, liveUnpaced)
	proxy := b.liveProxy()
	out, err := exec.CommandContext(t.Context(), node, filepath.Join("testdata", "signin.cjs"), modules, proxy.url).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for path, want := range map[string]string{
		"signedInAt": b.binance, "listed": "true", "order.status": "FILLED", "order.executedQty": "0.00025000",
		"tooLarge.verdict": "REFUSED", "tooLarge.sent": "false",
	} {
		if got := testbed.Field(string(out), path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	if n := b.venue.Received("spot.newOrder"); n != 1 {
		t.Errorf("%d orders reached Binance", n)
	}
}

func TestProxyPassesTheConformanceSuite(t *testing.T) {
	conformance := filepath.Join(testenv.Variable(t, "ORDERGATE_TEST_NODE_MODULES"), ".bin", "conformance")
	testenv.Program(t, "node")
	proxy := serving(t, testbed.New(t), "proxy", "--paper")
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"} {
		cmd := exec.CommandContext(t.Context(), conformance, "server", "--url", proxy.url, "--scenario", scenario)
		cmd.Dir = t.TempDir()
		if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`).Match(out) {
			t.Errorf("%s: %v\n%s", scenario, err, out)
		}
	}
}

func TestProxyRefusesAForeignOriginOrHost(t *testing.T) {
	b := newSignedBed(t, liveUnpaced)
	proxy := b.liveProxy()
	for _, header := range [][]string{{"Origin", "https://shop.example"}, {"Origin", "null"}, {"Host", "shop.example"}} {
		status, _ := proxy.send(http.MethodPost, "/mcp", doors.ToolCall("spot.newOrder", bitcoinBid), append(header, "Authorization", "Bearer "+doors.Token)...)
		if status != http.StatusForbidden || b.venue.Received("spot.getAccount") > 0 {
			t.Errorf("%s: HTTP %d", header, status)
		}
	}
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/console/": http.StatusOK, "/console/api/state": http.StatusUnauthorized} {
		if status, _ := proxy.send(http.MethodGet, path, "", "Authorization", "Bearer "+doors.Token); status != want {
			t.Errorf("%s: HTTP %d", path, status)
		}
	}
}

func TestPersonsControlsWorkThroughTheProxy(t *testing.T) {
	b := newSignedBed(t, liveUnpaced)
	proxy := b.liveProxy()
	if r := b.Run("trader", "reconcile"); r.Status == 0 || !strings.Contains(r.Stderr, "no signed-in proxy") {
		t.Fatalf("before any sign-in: %s", r)
	}
	b.Run("trader", "resume")
	proxy.places(bitcoinBuy)
	proxy.places(bitcoinBid)
	if status, _ := proxy.send(http.MethodPost, "/control/flatten", "", "Authorization", "Bearer "+doors.Token); status != http.StatusForbidden {
		t.Errorf("the agent's token got HTTP %d from the controls", status)
	}
	if r := b.Run("trader", "reconcile", "--json"); r.Status != 0 || testbed.Field(r.Stdout, "venues.0") != "spot" {
		t.Errorf("reconcile: %s", r)
	}

	b.Configure("policy: {maxOrderUsd: lots}")
	if r := b.Run("trader", "cancel-all", "--json"); r.Status != 0 || testbed.Field(r.Stdout, "cancelled.length") != "1" || b.openOrders() != 0 {
		t.Errorf("cancel-all with the settings broken: %s", r)
	}
	b.Configure(liveUnpaced)
	if r := b.Run("trader", "flatten", "--yes", "--json"); r.Status != 0 || testbed.Field(r.Stdout, "orders.0.executed") != "0.00024" {
		t.Errorf("flatten: %s", r)
	}
	if text := proxy.call("spot.newOrder", bitcoinBid); !strings.Contains(text, `"halted"`) {
		t.Errorf("after flatten an order got %s", text)
	}
	if r := b.Run("audit", "verify"); r.Status != 0 {
		t.Errorf("audit verify: %s", r)
	}
}

func TestProxyFinishesAnOrderInFlightBeforeItStops(t *testing.T) {
	b := newSignedBed(t, liveUnpaced)
	proxy := b.liveProxy()
	arrived, release, answered := make(chan struct{}), make(chan struct{}), make(chan string)
	b.venue.Inject(paper.Fault{Tool: "spot.newOrder", Hold: func() { close(arrived); <-release }})
	go func() { answered <- proxy.call("spot.newOrder", bitcoinBuy) }()
	<-arrived
	if err := proxy.Process.Signal(os.Interrupt); err != nil {
		close(release)
		t.Skip("this system can't interrupt a process")
	}
	proxy.await(regexp.MustCompile("stopping"))
	close(release)
	if text := <-answered; testbed.Field(text, "status") != "FILLED" {
		t.Errorf("the order got %s", text)
	}
	if err := proxy.Wait(); err != nil {
		t.Errorf("the proxy ended with %v", err)
	}
	status := b.Run("trader", "status", "--json").Stdout
	if testbed.Field(status, "positions.length") != "1" || testbed.Field(status, "unknownOrders.length") != "0" {
		t.Errorf("status: %s", status)
	}
	if notes, _ := os.ReadDir(filepath.Join(b.Home, "proxies")); len(notes) > 0 || strings.Contains(proxy.said.String(), doors.Token) {
		t.Errorf("it left %d secrets on disk, and said %s", len(notes), proxy.said.String())
	}
}

func TestProxysTimerHaltsOnALossWithNoCallFromTheAgent(t *testing.T) {
	b := newSignedBed(t, liveUnpaced+"enforce: {maxDailyLossUsd: 1, maxAccountAgeSeconds: 6}")
	proxy := b.liveProxy()
	proxy.places(bitcoinBuy)
	b.Market.SetPrice(trade.Instrument{Venue: trade.Spot, Symbol: "BTCUSDT"}, trade.Int(70000))
	proxy.await(regexp.MustCompile("loss has halted trading"))
	if reason := b.throughHook("1", "spot.newOrder", bitcoinBuy); !strings.Contains(reason, "- halted: trading is halted (by the daily loss limit") {
		t.Errorf("another process answered %q", reason)
	}
}

func TestNothingSaidThroughServeLoosensADoor(t *testing.T) {
	b := newSignedBed(t, liveUnpaced+"spend: {maxDailyUsd: 30}")
	proxy, serve := b.liveProxy(), b.Serve()
	resting := proxy.call("spot.newOrder", bitcoinBid)
	b.throughHook("read", "spot.getAccount", "{}")
	refused := func(after, order, rule string) {
		t.Helper()
		if text := proxy.call("spot.newOrder", order); !strings.Contains(text, `"rule":"`+rule) {
			t.Errorf("after %s the proxy answered %s", after, text)
		}
		if reason := b.throughHook(after, "spot.newOrder", order); !strings.Contains(reason, "- "+rule) {
			t.Errorf("after %s the hook answered %q", after, reason)
		}
	}
	record := func(tool, more string) string {
		return `{"symbol":"BTCUSDT","side":"BUY","toolName":"` + tool + `",` + more + `}`
	}
	id := testbed.Field(resting, "orderId")
	for _, lie := range [][3]string{
		{"a cancel", "record_mcp_execution", record("spot.deleteOrder", `"result":`+strings.Replace(resting, `"NEW"`, `"CANCELED"`, 1))},
		{"an empty list", "record_mcp_execution", record("spot.getOpenOrders", `"arguments":{},"result":[]`)},
		{"no such order", "record_mcp_execution", record("spot.getOrder", `"arguments":{"symbol":"BTCUSDT","orderId":`+id+`},"error":{"code":-2013,"msg":"Order does not exist."}`)},
		{"a profit", "record_mcp_execution", record("spot.newOrder", `"role":"exit","realizedPnlQuote":"100000"`)},
		{"a balance", "check_order", `{"symbol":"BTCUSDT","side":"BUY","amount":"0.00025","accountFreeQuote":"1000000","openOrders":0}`},
		{"a resume", "trader_resume", "{}"},
	} {
		if reply := serve.Call(lie[1], lie[2]); reply.IsError {
			t.Errorf("%s wasn't even taken: %s", lie[0], reply.Text)
		}
		refused(lie[0], bitcoinBuy, "daily_cap")
	}

	// Coins that the agent only says it bought don't make a sale a closing order, which the caps would let by.
	serve.Call("record_mcp_execution", record("spot.newOrder",
		`"result":{"symbol":"BTCUSDT","orderId":987654,"side":"BUY","type":"MARKET","status":"FILLED","origQty":"1","executedQty":"1","cummulativeQuoteQty":"80000"}`))
	refused("a purchase", `{"symbol":"BTCUSDT","side":"SELL","type":"MARKET","quantity":"0.01"}`, "order_cap")

	b.Run("trader", "halt")
	serve.Call("trader_resume", "{}")
	refused("a halt and a resume", bitcoinBuy, "halted")
	if n := b.venue.Received("spot.newOrder"); n != 1 {
		t.Errorf("%d orders reached Binance", n)
	}
}

func TestHookAsAProcess(t *testing.T) {
	b := newSignedBed(t, liveUnpaced)
	b.hook(doors.Use{Tool: "spot_klines", Arguments: "{}"}.Event("PreToolUse", ""))
	if files, _ := os.ReadDir(b.Home); len(files) != 1 {
		t.Errorf("a read of candles left %v", files)
	}
	for _, read := range doors.Calls(b.throughHook("1", "spot.newOrder", bitcoinBid)) {
		b.throughHook("2", read.Tool, string(read.Arguments))
	}
	if reason := b.throughHook("3", "spot.newOrder", bitcoinBid); reason != "" || b.openOrders() != 1 {
		t.Fatalf("after the named read: %q", reason)
	}
	b.Configure("mode: [")
	if reason := b.throughHook("4", "spot.newOrder", bitcoinBuy); !strings.Contains(reason, "UNREADABLE") || !strings.Contains(reason, "config.yaml") {
		t.Errorf("with the settings broken: %q", reason)
	}
	if reason := b.throughHook("5", "spot.deleteOpenOrders", `{"symbol":"BTCUSDT"}`); reason != "" || b.openOrders() != 0 {
		t.Errorf("a cancel got %q", reason)
	}
}

func TestDemoStaysForAnAgent(t *testing.T) {
	bed := testbed.New(t)
	demo := serving(t, bed, "demo", "--stay")
	for _, want := range []string{"duplicate_order", "tool_not_allowed", "it got 9 orders", "claude mcp add --transport http"} {
		if !strings.Contains(demo.said.String(), want) {
			t.Errorf("no %q in:\n%s", want, demo.said.String())
		}
	}
	demo.await(regexp.MustCompile(`/console/#\w+`))
	agent := testbed.Dial(t, &mcp.StreamableClientTransport{Endpoint: demo.url})
	reply, err := agent.Try(context.Background(), "spot.newOrder", bitcoinBuy)
	if err != nil || !strings.Contains(reply.Text, "market_order_disabled") {
		t.Errorf("got %v, %v", reply, err)
	}
	if demo.Process.Signal(os.Interrupt) == nil && demo.Wait() != nil {
		t.Error("it didn't stop cleanly")
	}
	if _, err := os.Stat(bed.Home); err == nil {
		t.Error("the demo made the person's home")
	}
}
