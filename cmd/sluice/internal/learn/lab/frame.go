package lab

// A Frame is the picture at one moment, and the events since the frame before.
type Frame struct {
	Seconds float64
	Paused  bool
	Lanes   []LaneView
	Events  []Event
	// Ended says why the run is over, in the last frame.
	Ended string
}

// A LaneView is one pipeline.
type LaneView struct {
	Name string
	// Note is the lane's latest news, and Alarm is set if that is bad.
	Note  string
	Alarm bool
	// Origin is what feeds the source, if it has a life of its own.
	Origin string
	// Stages runs from the source to the subscriber.
	Stages  []StageView
	Figures []Figure
	Cells   []Cell
	// Memory is the bytes of the items that the stages hold.
	Memory int
	Lag    float64
}

// A StageView is one stage of a lane.
type StageView struct {
	Name string
	// Depth is its distance from the subscriber.
	Depth int
	// Demand is what downstream has asked of it and not got, or -1 for everything.
	Demand int64
	// Capacity is 0 without a queue, and -1 without a bound.
	Queued, Capacity int
	// Items names the first few of those queued, and Working the one in hand.
	Items   []string
	Working string
	Dropped int
	// By is the goroutine that last ran it.
	By string
	// WIP is the drain loop's counter, and Owner the goroutine that is in the loop.
	WIP   int64
	Owner string
}

// A Figure is a count under a lane. Alarm is set if it shows harm.
type Figure struct {
	Name  string
	Value int
	Alarm bool
}

// A Cell is a record, a call or a goroutine whose state is worth following.
type Cell struct {
	Label, Note           string
	State                 State
	Committed, Journalled bool
}

// A State is how far a [Cell] has got.
type State string

// The states of a cell.
const (
	Idle      State = "idle"
	Waiting   State = "waiting"
	Working   State = "working"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// An Event is one step of a run.
type Event struct {
	Seconds float64
	Kind    Kind
	Lane    int
	Depth   int // of its stage
	Item    string
	By      string
	// Text is the event as a sentence. It is empty for one among very many.
	Text string
}

// A Kind says how an event is drawn.
type Kind string

// The kinds of event.
const (
	Made      Kind = "made"    // an item comes to the source
	Emitted   Kind = "item"    // an item goes down from the stage
	Requested Kind = "request" // a request comes up to the stage
	Dropped   Kind = "drop"    // an item falls out of the stage
	Remarked  Kind = "remark"  // anything else
)
