package nsight

import (
	"github.com/streamgap/streamgap/internal/tracebuild"
	"github.com/streamgap/streamgap/trace"
	"github.com/streamgap/streamgap/trace/formats/internal/cupti"
	"github.com/streamgap/streamgap/trace/formats/internal/sqlitefile"
)

// noID is CUPTI's value for a stream or an event that does not apply.
const noID = 0xFFFFFFFF

// syncRow is what the tables of events and synchronization add to a call.
type syncRow struct {
	// event is 0 if there is none.
	event  int64
	stream int32
	// wholeContext is set if the row names no stream, so that stream only stands for its context.
	wholeContext bool
}

type function struct {
	name trace.Name
	role cupti.Role
}

func (r *reader) readCalls() {
	syncs, sites := r.readSyncs(), r.readSites()
	functions := map[int64]function{}
	for _, table := range callTables {
		t := r.db.Table(table)
		times, tid, nameID := spanOf(t), t.Column("globalTid"), t.Column("nameId")
		correlation, result, chain := t.Column("correlationId"), t.Column("returnValue"), t.Column("callchainId")
		r.b.T.Meta.HasResults = r.b.T.Meta.HasResults || t.Has("returnValue")
		for row := range t.Rows() {
			f, ok := functions[row.Int(nameID)]
			if !ok {
				name := cupti.CallName(r.text(row.Int(nameID)))
				f = function{r.b.Name(name), cupti.RoleOf(name)}
				functions[row.Int(nameID)] = f
			}
			start, end := times.of(row)
			thread := r.thread(row.Int(tid))
			id := link(r.b.T.Threads[thread].Process, row.Int(correlation))
			i := r.b.AddCall(start, end, f.name, thread, id)
			r.b.T.Calls[i].Result = int32(row.Int(result))
			if !row.Null(chain) {
				r.b.T.Calls[i].Site = sites(row.Int(chain))
			}
			if f.role != cupti.NoRole {
				if sync, ok := syncs[id]; ok {
					r.applySync(i, f.role, sync)
				}
			}
		}
	}
}

func (r *reader) applySync(call int32, role cupti.Role, sync syncRow) {
	if !sync.wholeContext || role == cupti.AwaitsDevice {
		r.b.T.Calls[call].Stream = sync.stream
	}
	switch {
	case sync.event == 0:
	case role == cupti.RecordsEvent:
		r.b.RecordEvent(call, sync.event)
	case role == cupti.AwaitsEvent:
		r.b.AwaitEvent(call, sync.event)
	}
}

func (r *reader) readSyncs() map[tracebuild.Link]syncRow {
	records, waits := r.db.Table(activity+"CUDA_EVENT"), r.db.Table(activity+"SYNCHRONIZATION")
	// From 2025 on each record has an id of its own, so a wait never falls to an older record.
	exact := records.Has("eventSyncId") && waits.Has("eventSyncId")
	syncs := map[tracebuild.Link]syncRow{}
	for _, t := range []*sqlitefile.Table{records, waits} {
		where, eventID, recordID := placeOf(t), t.Column("eventId"), t.Column("eventSyncId")
		for row := range t.Rows() {
			key := where.key(row)
			sync := syncRow{stream: trace.None, wholeContext: uint32(key.stream) == noID}
			if sync.wholeContext {
				key.stream = r.target.legacy[inProcess{key.pid, key.context}]
			}
			if key.stream != 0 {
				sync.stream = r.stream(key)
			}
			if event := uint32(row.Int(eventID)); event != noID {
				sync.event = int64(event)
				if exact {
					sync.event |= row.Int(recordID) << 32
				}
			}
			syncs[link(r.b.Process(key.pid), row.Int(where.correlation))] = sync
		}
	}
	delete(syncs, 0)
	return syncs
}
