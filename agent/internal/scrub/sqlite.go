package scrub

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
)

const (
	fileHeader             = 100
	interiorPage, leafPage = 0x05, 0x0d
)

var errDamaged = errors.New("it is not a sound SQLite database")

type database struct {
	file             *os.File
	pageSize, usable int
	// seen keeps a damaged file from sending us round in circles.
	seen map[int]bool
}

func open(file *os.File) (*database, error) {
	header := make([]byte, fileHeader)
	if _, err := file.ReadAt(header, 0); err != nil || !bytes.HasPrefix(header, []byte("SQLite format 3\x00")) {
		return nil, errDamaged
	}
	size := u16(header[16:])
	if size == 1 {
		size = 1 << 16
	}
	return &database{file: file, pageSize: size, usable: size - int(header[20]), seen: map[int]bool{}}, nil
}

// tables returns the root page of each table.
func (db *database) tables() (map[string]int, error) {
	roots := map[string]int{}
	err := db.rewrite(1, func(types, values []byte) {
		// The columns are the kind, two names and the root page.
		var columns [4][]byte
		for i := range columns {
			var serial int
			serial, types = varint(types)
			size := serial
			if serial >= 12 {
				size = (serial - 12) / 2
			} else if serial > 4 {
				return
			}
			columns[i], values = values[:size], values[size:]
		}
		for _, digit := range columns[3] {
			if string(columns[0]) == "table" {
				roots[string(columns[1])] = roots[string(columns[1])]<<8 | int(digit)
			}
		}
	})
	return roots, err
}

// rewrite lets edit change the values of each row of a table, though not their lengths.
func (db *database) rewrite(root int, edit func(types, values []byte)) (err error) {
	// Every offset comes from the file, and one out of bounds means damage.
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	return db.rewritePage(root, edit)
}

func (db *database) rewritePage(number int, edit func(types, values []byte)) error {
	page, err := db.read(number)
	if err != nil {
		return err
	}
	head := page
	if number == 1 {
		head = page[fileHeader:]
	}
	pointers := head[8:]
	if head[0] == interiorPage {
		pointers, err = head[12:], db.rewritePage(u32(head[8:]), edit)
	} else if head[0] != leafPage {
		return errDamaged
	}
	for cells := u16(head[3:]); cells > 0 && err == nil; cells, pointers = cells-1, pointers[2:] {
		if cell := page[u16(pointers):]; head[0] == interiorPage {
			err = db.rewritePage(u32(cell), edit)
		} else {
			err = db.rewriteRow(cell, edit)
		}
	}
	if err != nil {
		return err
	}
	// Rows that moved to another page leave copies in the free space.
	if content := u16(head[5:]); content > 0 {
		clear(page[len(page)-len(pointers) : content])
	}
	for before, block := 0, u16(head[1:]); block > before; before, block = block, u16(page[block:]) {
		clear(page[block+4 : block+u16(page[block+2:])])
	}
	return db.write(number, page)
}

// rewriteRow joins the part of a row that is in its cell to the parts on overflow pages.
func (db *database) rewriteRow(cell []byte, edit func(types, values []byte)) error {
	size, cell := varint(cell)
	_, cell = varint(cell)
	local := db.localSize(size)
	parts, overflow := [][]byte{cell[:local]}, map[int][]byte{}
	for left, link := size-local, cell[local:]; left > 0; left -= db.usable - 4 {
		page, err := db.read(u32(link))
		if err != nil {
			return err
		}
		overflow[u32(link)], link = page, page
		parts = append(parts, page[4:][:min(left, db.usable-4)])
	}
	row := bytes.Join(parts, nil)
	headerSize, types := varint(row)
	edit(types, row[headerSize:])
	for _, part := range parts {
		row = row[copy(part, row):]
	}
	for number, page := range overflow {
		if err := db.write(number, page); err != nil {
			return err
		}
	}
	return nil
}

func (db *database) localSize(size int) int {
	most, least := db.usable-35, (db.usable-12)*32/255-23
	if size <= most {
		return size
	}
	if local := least + (size-least)%(db.usable-4); local <= most {
		return local
	}
	return least
}

func (db *database) read(number int) ([]byte, error) {
	page := make([]byte, db.pageSize)
	if _, err := db.file.ReadAt(page, int64(number-1)*int64(db.pageSize)); err != nil || db.seen[number] {
		return nil, errDamaged
	}
	db.seen[number] = true
	return page, nil
}

func (db *database) write(number int, page []byte) error {
	_, err := db.file.WriteAt(page, int64(number-1)*int64(db.pageSize))
	return err
}

func u16(b []byte) int { return int(binary.BigEndian.Uint16(b)) }
func u32(b []byte) int { return int(binary.BigEndian.Uint32(b)) }

// varint reads SQLite's kind, which has the high bits first.
func varint(b []byte) (value int, rest []byte) {
	for i := range 8 {
		if value = value<<7 | int(b[i]&0x7f); b[i] < 0x80 {
			return value, b[i+1:]
		}
	}
	return value<<8 | int(b[8]), b[9:]
}
