package kafka_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/reactive"
)

func TestRebalanceWaitsForADrainingPeer(t *testing.T) {
	f := newFixture(t, 2)
	f.fill(0, 5)
	first := f.tap(5, kafka.CommitInterval(time.Hour))
	got := first.take(5)
	second := f.tap(reactive.Unbounded)
	time.Sleep(time.Second)
	if s := second.Stats(); s.Rebalances != 0 {
		t.Fatalf("the peer joined before the drain: %+v", s)
	}
	ack.All(got)
	second.awaitPartitions(1)
	f.wantCommitted(0, 5)
}

func TestJoinOutlastsAPeersLongestDrain(t *testing.T) {
	for _, drain := range []time.Duration{45 * time.Second, 5 * time.Minute} {
		cluster := kafka.Cluster{Brokers: []string{"unused"}, Configure: func(c *sarama.Config) {
			if wait := c.Consumer.Group.Rebalance.Timeout; wait <= drain || c.Net.ReadTimeout <= wait {
				t.Errorf("drain %v, rebalance timeout %v, read timeout %v", drain, wait, c.Net.ReadTimeout)
			}
		}}
		_, err := kafka.NewConsumer(cluster, "g", []string{"t"}, kafka.DrainTimeout(drain))
		must(t, err)
	}
}

// With no demand and a gap in its acks, a member is rebalanced twice: it shares
// its partitions, and gets them back.
func TestRebalanceAtZeroDemandFencesLateAcks(t *testing.T) {
	f := newFixture(t, 2)
	f.fill(0, 10)
	first := f.tap(4, kafka.MaxInFlight(4), kafka.DrainTimeout(200*time.Millisecond))
	old := first.take(4)
	old[0].Ack()
	ack.All(old[2:])

	second := f.tap(0)
	second.awaitPartitions(1)
	if !old[1].Fenced() {
		t.Fatal("the claim outlived the rebalance")
	}
	second.Stop()
	must(t, second.result())
	first.awaitPartitions(2)

	old[1].Ack()
	first.Request(9)
	for want := int64(1); want < 10; want++ {
		m := first.take(1)[0]
		if m.Value.Offset != want {
			t.Fatalf("got offset %d, want %d", m.Value.Offset, want)
		}
		if want == 1 {
			f.wantCommitted(0, 1)
		}
		m.Ack()
	}
	f.awaitCommit(0, 10)
}

func TestRebalanceGoesOnWhileTheSubscriberBlocks(t *testing.T) {
	f := newFixture(t, 2)
	f.fill(0, 1)
	entered, result := make(chan struct{}), make(chan error)
	go func() {
		result <- f.consumer(kafka.DrainTimeout(100*time.Millisecond)).Records().Take(1).ForEach(patient(t), func(m kafka.Message) error {
			close(entered)
			<-m.Context().Done()
			return nil
		})
	}()
	<-entered
	f.tap(0).await("an assignment", func(s kafka.Stats) bool { return s.Partitions > 0 })
	must(t, <-result)
}

func TestEvictedMemberStopsItsWorkAndCommitsNothing(t *testing.T) {
	f := newFakeFixture(t, 1)
	f.fill(0, 3)
	p := f.tap(3, kafka.DrainTimeout(time.Hour))
	got := p.take(3)
	f.awaitCommit(0, 0)

	describe := kmsg.NewPtrDescribeGroupsRequest()
	describe.Groups = []string{f.group}
	described, err := describe.RequestWith(t.Context(), f.Client)
	must(t, err)
	leave := kmsg.NewPtrLeaveGroupRequest()
	leave.Group, leave.Members = f.group, []kmsg.LeaveGroupRequestMember{{MemberID: described.Groups[0].Members[0].MemberID}}
	_, err = leave.RequestWith(t.Context(), f.Client)
	must(t, err)

	testenv.Eventually(t, "the fence", got[0].Fenced)
	ack.All(got)
	p.Request(1)
	if again := p.take(1)[0]; again.Value.Offset != 0 {
		t.Fatal(again.Value)
	}
	f.wantCommitted(0, 0)
}

// refuseCommits answers commits with code for as long as refuse says so.
func (f *fixture) refuseCommits(code *kerr.Error, refuse func() bool) {
	f.Fake.ControlKey(int16(kmsg.OffsetCommit), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if f.Fake.KeepControl(); !refuse() {
			return nil, nil, false
		}
		response := request.ResponseKind().(*kmsg.OffsetCommitResponse)
		response.Topics = []kmsg.OffsetCommitResponseTopic{{Topic: f.topic, Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: code.Code}}}}
		return response, nil, true
	})
}

func TestCommitsGoOnAfterARetriableFailure(t *testing.T) {
	f := newFakeFixture(t, 1)
	f.fill(0, 3)
	var calls atomic.Int32
	f.refuseCommits(kerr.CoordinatorLoadInProgress, func() bool { return calls.Add(1) == 1 })
	p := f.tap(3)
	ack.All(p.take(3))
	f.awaitCommit(0, 3)
	if s := p.Stats(); s.CommitFailures != 1 {
		t.Fatalf("%+v", s)
	}
}

func TestRefusedCommitEndsTheStream(t *testing.T) {
	f := newFakeFixture(t, 1)
	f.refuseCommits(kerr.GroupAuthorizationFailed, func() bool { return true })
	wantError(t, f.tap(1).result(), "commit", "not authorized")
}

func TestLastCommitsFailureIsTheResult(t *testing.T) {
	f := newFakeFixture(t, 1)
	f.fill(0, 3)
	f.refuseCommits(kerr.CoordinatorNotAvailable, func() bool { return true })
	if _, err := f.readToEnd(); !errors.Is(err, sarama.ErrConsumerCoordinatorNotAvailable) {
		t.Fatal(err)
	}
}

func TestUntilEndWaitsForTheWholeGroup(t *testing.T) {
	f := newFixture(t, 2)
	f.fill(0, 3)
	f.fill(1, 3)
	idle := f.tap(0)
	idle.awaitPartitions(2)
	p := f.tap(reactive.Unbounded, kafka.UntilEnd())
	ack.All(p.take(3))
	time.Sleep(300 * time.Millisecond)
	idle.Stop()
	ack.All(p.take(3))
	must(t, p.result())
	f.wantCommitted(0, 3)
	f.wantCommitted(1, 3)
}

func TestFollowsLeadersAndCoordinators(t *testing.T) {
	t.Parallel()
	f := on(t, testenv.FakeKafka(t, kfake.NumBrokers(3)), 6)
	p := f.tap(reactive.Unbounded)
	for range 3 {
		for partition := range int32(6) {
			f.fill(partition, 2)
		}
		ack.All(p.take(12))
		f.Fake.ShufflePartitionLeaders()
		f.Fake.RehashCoordinators()
	}
	for partition := range int32(6) {
		f.awaitCommit(partition, 6)
	}
}

func TestCancelBreaksOffAJoin(t *testing.T) {
	f := newFakeFixture(t, 1)
	joining := make(chan struct{})
	f.Fake.ControlKey(int16(kmsg.JoinGroup), func(kmsg.Request) (kmsg.Response, error, bool) {
		close(joining)
		return nil, nil, true // never answered
	})
	p := f.tap(1)
	<-joining
	p.cancel()
	if err := p.result(); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestStoppingMemberDoesNotHoldUpARebalance(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 2)
	stuck := f.tap(2, kafka.DrainTimeout(100*time.Millisecond))
	got := stuck.take(2)
	got[0].Ack()
	defer got[1].Working()()
	stuck.Stop()
	if again := f.tap(1).take(1)[0].Value; again.Offset != 1 {
		t.Fatal(again)
	}
	must(t, stuck.result())
}
