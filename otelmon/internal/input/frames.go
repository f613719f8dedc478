package input

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// isFramed recognises what the Collector's file exporter writes with format:
// proto or with compression: batches that each follow their length, in four bytes
// with the highest first. A batch is protobuf or JSON, and may be zstd by itself.
func isFramed(magic []byte) bool {
	const firstField = 1<<3 | 2
	return len(magic) > 4 && magic[0] < '\t' && (magic[4] == firstField || magic[4] == '{' || magic[4] == zstdMagic[0])
}

var errCutBatch = errors.New("the file ends inside a batch: it is cut short, or still being written")

// readFrames reads all batches. Their numbers stand in for lines.
func (c *capture) readFrames(f *File) error {
	unpacker, err := newZstd(nil)
	var frame bytes.Buffer
	var unpacked []byte
	text := bufio.NewReaderSize(nil, bufferBytes)
	for c.batch = 1; err == nil; c.batch++ {
		var size uint32
		if err = binary.Read(f.content, binary.BigEndian, &size); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && size > MaxBatchBytes {
			err = fmt.Errorf("a batch is larger than the limit of %s, or the file is damaged", byteCount(MaxBatchBytes))
		} else if frame.Reset(); err == nil {
			_, err = io.CopyN(&frame, f.content, int64(size))
		}
		batch := frame.Bytes()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errCutBatch
		} else if err == nil && bytes.HasPrefix(batch, []byte(zstdMagic)) {
			unpacked, err = unpackBatch(unpacker, batch, unpacked[:0], &f.packing)
			batch = unpacked
		}
		if err == nil && bytes.HasPrefix(batch, []byte("{")) {
			text.Reset(bytes.NewReader(batch))
			err = c.readJSON(text)
		} else if c.line = c.batch; err == nil {
			err = c.checked(c.protobuf(batch))
		}
		if located := (*Error)(nil); errors.As(err, &located) {
			err = located.Cause
		}
	}
	return fmt.Errorf("batch %d: %w", c.batch-1, err)
}

func unpackBatch(unpacker *zstd.Decoder, batch, into []byte, p *packing) ([]byte, error) {
	into, err := unpacker.DecodeAll(batch, into)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, fmt.Errorf("it unpacks to more than the limit of %s, or is damaged", byteCount(MaxBatchBytes))
	} else if err != nil {
		return nil, damaged("zstd", err)
	}
	return into, p.grow(len(into))
}

// protobuf reads a batch of any signal. Nothing names the signal, but the fields
// of a span, a log record and a metric differ in their wire types.
func (c *capture) protobuf(batch []byte) error {
	spans, spanErr := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(batch)
	if spanErr == nil && hasIDs(spans) {
		return c.addSpans(spans)
	}
	if logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(batch); err == nil {
		c.addLogs(logs)
		return nil
	}
	if _, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(batch); err == nil {
		c.leaveOut(c.line, "metrics")
		return nil
	}
	if spanErr == nil {
		return c.addSpans(spans) // which says what they lack
	}
	return fmt.Errorf("not OTLP traces, logs or metrics in protobuf: %w", spanErr)
}

// hasIDs reports whether the first span of a batch has both its ids.
func hasIDs(batch ptrace.Traces) bool {
	for _, resource := range batch.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			if spans := scope.Spans(); spans.Len() > 0 {
				return !spans.At(0).TraceID().IsEmpty() && !spans.At(0).SpanID().IsEmpty()
			}
		}
	}
	return false
}
