package cupti

import "strings"

// Role is what a call has to do with streams and events, beyond launching work.
type Role uint8

// The roles of a call.
const (
	NoRole Role = iota
	RecordsEvent
	// AwaitsEvent waits for or queries an event, on the host or in a stream.
	AwaitsEvent
	AwaitsStream
	AwaitsDevice
)

// RoleOf goes by a call's name, which is more reliable than the type of its synchronization record.
func RoleOf(call string) Role {
	for _, api := range []string{"cuda", "cu", "hip"} {
		if rest, ok := strings.CutPrefix(call, api); ok {
			return roles[rest]
		}
	}
	return NoRole
}

var roles = map[string]Role{
	"EventRecord": RecordsEvent, "EventRecordWithFlags": RecordsEvent,
	"EventSynchronize": AwaitsEvent, "EventQuery": AwaitsEvent, "StreamWaitEvent": AwaitsEvent,
	"StreamSynchronize": AwaitsStream, "StreamQuery": AwaitsStream,
	"DeviceSynchronize": AwaitsDevice, "ThreadSynchronize": AwaitsDevice, "CtxSynchronize": AwaitsDevice,
}
