package connector

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelmon/otelmon-go/otelmon/internal/state"
)

// The keys in the storage extension, which keeps each connector's apart.
const (
	leaseKey  = "lease"
	runKey    = "run"
	stateKey  = "state"  // as the library saves it
	tracesKey = "traces" // written at shutdown only
)

const (
	// renewal is how often a running connector writes its lease, and leaseWait how long
	// another watches a lease before it takes that for the leftover of a crash.
	renewal   = 2 * time.Second
	leaseWait = 5 * time.Second

	recordVersion = 1
	ownStorage    = "give each Collector a storage of its own"
)

var errTaken = errors.New("another connector of this name is using the storage; " + ownStorage)

// stored is what a connector leaves for the next.
type stored struct {
	runRecord
	state  *state.State // nil if nothing was saved
	traces savedTraces
	// crashed says that the last connector ended without saving.
	crashed bool
}

// missed reports whether some traffic may have reached neither the last connector nor the
// next. It goes on while a Collector is down, and senders hold it for a short time only.
func (s *stored) missed(now time.Time, wait time.Duration) bool {
	return s.crashed || s.state != nil && now.Sub(s.Saved) > wait
}

// runRecord is what is saved with the state.
type runRecord struct {
	// Instance is the service.instance.id of the metrics, and so part of an alert's identity.
	Instance string
	// Reference is the learner::reference under which the model was learned.
	Reference string
	Saved     time.Time
	// Rate is how many traces came in a second, just before.
	Rate float64
}

// store is a connector's part of a storage extension. Not every extension locks, so a
// store also holds a lease: its own id and a counter, from claim to a clean shutdown. It is
// not safe for concurrent use.
type store struct {
	client storage.Client
	owner  uuid.UUID
	renews uint64
}

func openStore(ctx context.Context, host component.Host, extension string, connector component.ID) (*store, error) {
	var id component.ID
	if err := id.UnmarshalText([]byte(extension)); err != nil {
		return nil, err
	}
	e, ok := host.GetExtensions()[id].(storage.Extension)
	if !ok {
		return nil, errors.New("service::extensions has no storage extension of this name")
	}
	client, err := e.GetClient(ctx, component.KindConnector, connector, "")
	if err != nil {
		return nil, fmt.Errorf("opening it failed: %w; if another Collector is using it, %s", err, ownStorage)
	}
	return &store{client: client, owner: uuid.New()}, nil
}

// load waits until the store is known to be unused, and reads it. It changes nothing.
func (s *store) load(ctx context.Context) (*stored, error) {
	crashed, err := s.awaitLease(ctx)
	if err != nil {
		return nil, err
	}
	run, counts, traces := storage.GetOperation(runKey), storage.GetOperation(stateKey), storage.GetOperation(tracesKey)
	if err := s.client.Batch(ctx, run, counts, traces); err != nil {
		return nil, err
	}
	found := &stored{crashed: crashed}
	if counts.Value != nil {
		found.state, err = state.Read(bytes.NewReader(counts.Value))
	}
	if err := errors.Join(err, decodeRecord(run, &found.runRecord), decodeRecord(traces, &found.traces)); err != nil {
		return nil, fmt.Errorf("%w; it is left as it is: move it away to start fresh", err)
	}
	return found, nil
}

// awaitLease reports whether a lease was left behind, and fails if that is being renewed.
func (s *store) awaitLease(ctx context.Context) (left bool, err error) {
	before, err := s.client.Get(ctx, leaseKey)
	if err != nil || before == nil {
		return false, err
	}
	select {
	case <-time.After(leaseWait):
	case <-ctx.Done():
		return false, ctx.Err()
	}
	after, err := s.client.Get(ctx, leaseKey)
	if err == nil && after != nil && !bytes.Equal(before, after) {
		err = errTaken
	}
	return after != nil, err
}

func (s *store) lease() *storage.Operation {
	s.renews++
	return storage.SetOperation(leaseKey, fmt.Appendf(nil, "%s %d", s.owner, s.renews))
}

// claim takes the lease.
func (s *store) claim(ctx context.Context, r runRecord) error {
	return s.client.Batch(ctx, s.lease(), encodeRecord(runKey, r))
}

func (s *store) renew(ctx context.Context) error { return s.write(ctx, s.lease()) }

// save stores the state. With traces it is the last save, and gives up the lease.
func (s *store) save(ctx context.Context, r runRecord, counts *state.State, traces *savedTraces) error {
	var text bytes.Buffer
	if err := counts.Write(&text); err != nil {
		return err
	}
	ops := []*storage.Operation{encodeRecord(runKey, r), storage.SetOperation(stateKey, text.Bytes())}
	if traces != nil {
		ops = append(ops, encodeRecord(tracesKey, traces), storage.DeleteOperation(leaseKey))
	}
	return s.write(ctx, ops...)
}

// write fails if the lease has gone to another, as when two connectors start at once.
func (s *store) write(ctx context.Context, ops ...*storage.Operation) error {
	lease, err := s.client.Get(ctx, leaseKey)
	if err != nil {
		return err
	}
	if lease != nil && !bytes.HasPrefix(lease, []byte(s.owner.String())) {
		return errTaken
	}
	return s.client.Batch(ctx, ops...)
}

// encodeRecord writes a version byte, the value in gob, and the CRC-32 of both.
func encodeRecord(key string, value any) *storage.Operation {
	b := bytes.NewBuffer([]byte{recordVersion})
	if err := gob.NewEncoder(b).Encode(value); err != nil {
		panic(err) // only a type can be at fault
	}
	return storage.SetOperation(key, binary.BigEndian.AppendUint32(b.Bytes(), crc32.ChecksumIEEE(b.Bytes())))
}

// decodeRecord leaves value alone if there is no record.
func decodeRecord(from *storage.Operation, value any) error {
	data, end := from.Value, len(from.Value)-crc32.Size
	switch {
	case data == nil:
		return nil
	case end < 1 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]):
		return fmt.Errorf("the record %q is damaged: its checksum is wrong", from.Key)
	case data[0] > recordVersion:
		return fmt.Errorf("the record %q has version %d, and this otelmon reads up to %d", from.Key, data[0], recordVersion)
	}
	return gob.NewDecoder(bytes.NewReader(data[1:end])).Decode(value)
}
