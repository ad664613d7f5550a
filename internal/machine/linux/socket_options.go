package linux

import (
	"math"

	"goldrun/internal/ir"
)

// The options of level SOL_SOCKET.
const (
	optionDebug            = 1
	optionReuseAddress     = 2
	optionType             = 3
	optionError            = 4
	optionDontRoute        = 5
	optionBroadcast        = 6
	optionSendBuffer       = 7
	optionReceiveBuffer    = 8
	optionKeepAlive        = 9
	optionUrgentInline     = 10
	optionNoChecksum       = 11
	optionPriority         = 12
	optionLinger           = 13
	optionReusePort        = 15
	optionPassCredentials  = 16
	optionPeerCredentials  = 17
	optionReceiveLowWater  = 18
	optionSendLowWater     = 19
	optionReceiveTimeout   = 20
	optionSendTimeout      = 21
	optionTimestamp        = 29
	optionListening        = 30
	optionProtocol         = 38
	optionDomain           = 39
	optionReceiveTimeout64 = 66
	optionSendTimeout64    = 67
	lastOption             = 77 // of Linux 6.5

	socketLevel = 1
)

// Linux's default size of both buffers, which is also the most that may be asked for, and their least sizes.
const (
	socketBuffer       = 212_992
	leastSendBuffer    = 4608
	leastReceiveBuffer = 2304
)

// socketOptions are those of one end of a pair.
type socketOptions struct {
	switches                    uint32 // a bit for each option that is on, by its number
	sendBuffer, receiveBuffer   uint32
	priority, lingerSeconds     uint32
	lowWater                    uint32 // the bytes that a read waits for
	creator                     int32
	sendTimeout, receiveTimeout uint64 // in nanoseconds; 0 for none
}

func isSwitch(option uint32) bool {
	switch option {
	case optionDebug, optionReuseAddress, optionDontRoute, optionBroadcast, optionKeepAlive, optionUrgentInline,
		optionNoChecksum, optionReusePort, optionPassCredentials, optionTimestamp:
		return true
	}
	return false
}

func (o *socketOptions) turn(option, value uint32) {
	o.switches = o.switches&^(1<<option) | min(value, 1)<<option
}

// timeout returns the field and the format of an option that is one, or else nil.
func (o *socketOptions) timeout(option uint32, timeval timeFormat) (*uint64, timeFormat) {
	timeval64 := timeFormat{words: 2, unit: timeval.unit}
	switch option {
	case optionReceiveTimeout:
		return &o.receiveTimeout, timeval
	case optionSendTimeout:
		return &o.sendTimeout, timeval
	case optionReceiveTimeout64:
		return &o.receiveTimeout, timeval64
	case optionSendTimeout64:
		return &o.sendTimeout, timeval64
	}
	return nil, timeFormat{}
}

// value returns nil for an option that goldrun lacks.
func (o *socketOptions) value(option uint32, timeval timeFormat) []uint32 {
	if timeout, format := o.timeout(option, timeval); timeout != nil {
		return format.encode(*timeout)
	}
	if isSwitch(option) {
		return []uint32{o.switches >> option & 1}
	}
	switch option {
	case optionType:
		return []uint32{streamSocket}
	case optionDomain:
		return []uint32{localFamily}
	case optionError, optionListening, optionProtocol:
		return []uint32{0}
	case optionSendLowWater:
		return []uint32{1}
	case optionReceiveLowWater:
		return []uint32{o.lowWater}
	case optionSendBuffer:
		return []uint32{o.sendBuffer}
	case optionReceiveBuffer:
		return []uint32{o.receiveBuffer}
	case optionPriority:
		return []uint32{o.priority}
	case optionLinger:
		return []uint32{o.switches >> option & 1, o.lingerSeconds}
	case optionPeerCredentials:
		return []uint32{uint32(o.creator), guestUser, guestUser}
	}
	return nil
}

func (s *sockets) getsockopt(file openFile, a arguments) result {
	level, option, valueAt, sizeAt := a.int(1), a.int(2), a[3], a[4]
	if level != socketLevel {
		return eopnotsupp
	}
	value := appendWords(nil, file.options.value(option, s.user.timeval())...)
	if value == nil {
		return s.lacksOption(option)
	}
	written, failed := s.user.putFitting(valueAt, sizeAt, value)
	if failed != 0 {
		return failed
	}
	return s.user.putWords(sizeAt, written)
}

func (s *sockets) setsockopt(file openFile, a arguments) result {
	level, option, valueAt, size := a.int(1), a.int(2), a[3], int32(a[4])
	switch {
	case size < 0:
		return einval
	case level != socketLevel:
		return eopnotsupp
	}
	needed := max(len(file.options.value(option, s.user.timeval())), 1)
	if int(size) < 4*needed {
		return einval
	}
	var failed result
	if timeout, format := file.options.timeout(option, s.user.timeval()); timeout != nil {
		*timeout, failed = s.getTimeout(valueAt, format)
	} else {
		failed = s.setOption(&file.options, option, valueAt, needed)
	}
	if failed != 0 {
		return failed
	}
	s.descriptors.save(file)
	if p, found := s.pipes.table.Get(file.sink); found {
		p.capacity = socketCapacity(file.sink, file.options.sendBuffer)
		s.pipes.save(file.sink, p)
	}
	return 0
}

func (s *sockets) getTimeout(address ir.Address, format timeFormat) (nanoseconds uint64, failed result) {
	seconds, fraction, failed := s.user.getTimeFields(address, format)
	switch {
	case failed != 0:
		return 0, failed
	case fraction*format.unit >= second:
		return 0, edom
	case seconds < 0: // no waiting at all
		return 1, 0
	}
	return s.user.getTime(address, format)
}

func (s *sockets) setOption(o *socketOptions, option uint32, valueAt ir.Address, count int) result {
	const highestPriority = 6 // without privileges
	words, failed := s.user.getWords(valueAt, count)
	if failed != 0 {
		return failed
	}
	// Linux doubles a buffer, to leave room for its bookkeeping.
	buffer := 2 * min(words[0], socketBuffer)
	switch value := words[0]; {
	case option == optionDebug && value != 0:
		return eacces
	case isSwitch(option):
		o.turn(option, value)
	case option == optionLinger:
		if o.turn(option, value); value != 0 {
			o.lingerSeconds = words[1]
		}
	case option == optionSendBuffer:
		o.sendBuffer = max(buffer, leastSendBuffer)
	case option == optionReceiveBuffer:
		o.receiveBuffer = max(buffer, leastReceiveBuffer)
	case option == optionReceiveLowWater:
		o.lowWater = min(max(value, 1), math.MaxInt32)
	case option == optionPriority && value > highestPriority:
		return eperm
	case option == optionPriority:
		o.priority = value
	case o.value(option, s.user.timeval()) != nil: // it can only be read
		return enoprotoopt
	default:
		return s.lacksOption(option)
	}
	return 0
}

func (s *sockets) lacksOption(option uint32) result {
	if option == 0 || option > lastOption {
		return enoprotoopt
	}
	return s.ending.unsupported("%s uses the socket option %d, which goldrun lacks; leave out the test that needs it, and please report it",
		s.ending.describeCaller(), option)
}
