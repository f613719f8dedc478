package main

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

// maxTurns is where the service gives a run up.
const maxTurns = 25

// newObserver reads what OTel's conventions for generative AI put on the spans. A run becomes
//
//	op=invoke_agent prompt=terse op=chat finish=tool_calls op=execute_tool tool=ok op=chat finish=stop
func newObserver() (*otelmon.Observer, error) {
	operation := func(name string) func(otelmon.Span) bool {
		return func(s otelmon.Span) bool { return s.Attribute(semconv.GenAIOperationNameKey).AsString() == name }
	}
	return otelmon.New(
		otelmon.WithSymbols(
			otelmon.Attr("gen_ai.operation.name").As("op"),
			otelmon.Attr("gen_ai.prompt.name").As("prompt"),
			otelmon.Attr("gen_ai.response.finish_reasons").As("finish").AfterChildren(), // so that it has the time of the span's end
			otelmon.Status().Where(operation("execute_tool")).As("tool"),
			// An agent's own span may repeat the sum of its calls.
			otelmon.Number("gen_ai.usage.input_tokens").Where(operation("chat")).As("tokens"),
			otelmon.Number("gen_ai.usage.output_tokens").Where(operation("chat")).As("tokens"),
		),
		// Each cap is what a run can reach in maxTurns.
		otelmon.WithMonitor("tool_calls", "E(count(op=execute_tool) cap 25 | prompt=$g) <= 3.5"),
		otelmon.WithMonitor("tokens", "E(sum(tokens) cap 60000 | prompt=$g) <= 4500"),
		otelmon.WithMonitor("answer", "Q(0.95, time until finish=stop | prompt=$g) < 30s"),
		otelmon.WithMonitor("recovers", "P(.* finish=stop | first tool=error) >= 0.9"),
		otelmon.WithMonitor("dearer", "E(sum(tokens) cap 60000 | prompt=thorough) / E(sum(tokens) cap 60000 | prompt=terse) <= 2.5"),
	)
}

// backend is the model and the tools of one run.
type backend interface {
	// chat returns whether the model asks for a tool, after the last one ended as it did.
	chat(toolErr error) (wantsTool bool, inputTokens, outputTokens int)
	callTool() error
	now() time.Time
}

var errGaveUp = errors.New("the model has not answered")

// runAgent lets the model call tools until it answers.
func runAgent(ctx context.Context, tracer trace.Tracer, prompt string, b backend) (err error) {
	ctx, run := tracer.Start(ctx, "invoke_agent support", trace.WithTimestamp(b.now()),
		trace.WithAttributes(semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName("support"), semconv.GenAIPromptName(prompt)))
	defer func() { end(run, b, err) }()

	var toolErr error
	for range maxTurns {
		_, chat := tracer.Start(ctx, "chat simulated", trace.WithTimestamp(b.now()), trace.WithSpanKind(trace.SpanKindClient),
			trace.WithAttributes(semconv.GenAIOperationNameChat, semconv.GenAIRequestModel("simulated")))
		wantsTool, in, out := b.chat(toolErr)
		finish := "stop"
		if wantsTool {
			finish = "tool_calls"
		}
		chat.SetAttributes(semconv.GenAIUsageInputTokens(in), semconv.GenAIUsageOutputTokens(out), semconv.GenAIResponseFinishReasons(finish))
		if end(chat, b, nil); !wantsTool {
			return nil
		}

		_, tool := tracer.Start(ctx, "execute_tool search", trace.WithTimestamp(b.now()),
			trace.WithAttributes(semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName("search")))
		toolErr = b.callTool()
		end(tool, b, toolErr)
	}
	return errGaveUp
}

func end(span trace.Span, b backend, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End(trace.WithTimestamp(b.now()))
}
