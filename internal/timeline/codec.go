package timeline

import (
	"encoding/binary"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

// Neither constructor fails with these options.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<30))
)

// pack makes a tile's data: the format's version, then a zstd frame.
func pack(raw []byte) []byte {
	return compressor.EncodeAll(raw, []byte{Version})
}

func unpack(data []byte) ([]byte, error) {
	if len(data) == 0 || data[0] != Version {
		return nil, ErrUnreadable
	}
	raw, err := decompressor.DecodeAll(data[1:], nil)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrUnreadable, err)
	}
	return raw, nil
}

// A table is columns of one length, which is what most tiles hold. Its encoding is the length,
// then for each column a byte that says whether it is all zero and, if not, its varints.
type table [][]int64

func newTable(columns, rows int) table {
	t, cells := make(table, columns), make([]int64, columns*rows)
	for i := range t {
		t[i] = cells[i*rows : (i+1)*rows]
	}
	return t
}

func (t table) rows() int { return len(t[0]) }

func (t table) pack() []byte {
	raw := binary.AppendUvarint(make([]byte, 0, 16+t.rows()*len(t)*2), uint64(t.rows()))
	for _, column := range t {
		var bits int64
		for _, value := range column {
			bits |= value
		}
		if bits == 0 {
			raw = append(raw, 0)
			continue
		}
		raw = append(raw, 1)
		for _, value := range column {
			raw = binary.AppendVarint(raw, value)
		}
	}
	return pack(raw)
}

func unpackTable(data []byte, columns int) (table, error) {
	raw, err := unpack(data)
	if err != nil {
		return nil, err
	}
	rows, at := binary.Uvarint(raw)
	if at <= 0 || rows > 1<<28 {
		return nil, ErrUnreadable
	}
	t := newTable(columns, int(rows))
	for _, column := range t {
		if at++; at > len(raw) {
			return nil, ErrUnreadable
		}
		if raw[at-1] == 0 {
			continue
		}
		for i := range column {
			value, size := binary.Varint(raw[at:])
			if size <= 0 {
				return nil, ErrUnreadable
			}
			column[i], at = value, at+size
		}
	}
	return t, nil
}

// packSpans keeps each start as the distance from the end before it, which is small or zero.
func packSpans(spans []span) []byte {
	t := newTable(4, len(spans))
	var end int64
	for i, s := range spans {
		t[0][i], t[1][i], t[2][i], t[3][i] = s.start-end, s.length(), int64(s.name), int64(s.label)
		end = s.end
	}
	return t.pack()
}

func appendSpans(spans []span, data []byte) ([]span, error) {
	t, err := unpackTable(data, 4)
	if err != nil {
		return nil, err
	}
	var end int64
	for i := range t.rows() {
		start := end + t[0][i]
		end = start + t[1][i]
		spans = append(spans, span{start, end, uint32(t[2][i]), uint32(t[3][i])})
	}
	return spans, nil
}

const detailColumns = 4 + 2*len(detail{}.links)

// packDetails keeps each link as the step from the last one into the same lane.
func packDetails(details []detail) []byte {
	t := newTable(detailColumns, len(details))
	for i, d := range details {
		t[0][i], t[1][i], t[2][i], t[3][i] = d.overrun, d.class, d.value, d.entry
	}
	for slot := range len(detail{}.links) {
		var last lastLinks
		for i := range details {
			if link := details[i].links[slot]; link.Lane != 0 {
				before := last.of(link.Lane)
				t[4+2*slot][i], t[5+2*slot][i] = int64(link.Lane), int64(link.Index-*before)
				*before = link.Index
			}
		}
	}
	return t.pack()
}

func unpackDetails(data []byte) ([]detail, error) {
	t, err := unpackTable(data, detailColumns)
	if err != nil {
		return nil, err
	}
	details := make([]detail, t.rows())
	for i := range details {
		details[i] = detail{overrun: t[0][i], class: t[1][i], value: t[2][i], entry: t[3][i]}
	}
	for slot := range len(detail{}.links) {
		var last lastLinks
		for i := range details {
			if lane := int32(t[4+2*slot][i]); lane != 0 {
				index := last.of(lane)
				*index += int32(t[5+2*slot][i])
				details[i].links[slot] = ID{lane, *index}
			}
		}
	}
	return details, nil
}

// lastLinks remembers the last index linked to in each lane. Lanes that share a slot only pack worse.
type lastLinks [256]int32

func (l *lastLinks) of(lane int32) *int32 { return &l[uint8(lane)] }

// total sums the spans of one name in one block, so that search and sums need not open the block.
type total struct {
	block       int
	name, label uint32
	count, ns   int64
}

func packTotals(totals []total) []byte {
	t := newTable(5, len(totals))
	var before total
	for i, sum := range totals {
		t[0][i], t[1][i] = int64(sum.block-before.block), int64(sum.name)-int64(before.name)
		t[2][i], t[3][i], t[4][i] = int64(sum.label), sum.count, sum.ns
		before = sum
	}
	return t.pack()
}

func unpackTotals(data []byte) ([]total, error) {
	t, err := unpackTable(data, 5)
	if err != nil {
		return nil, err
	}
	totals := make([]total, t.rows())
	var sum total
	for i := range totals {
		sum = total{sum.block + int(t[0][i]), uint32(int64(sum.name) + t[1][i]), uint32(t[2][i]), t[3][i], t[4][i]}
		totals[i] = sum
	}
	return totals, nil
}
