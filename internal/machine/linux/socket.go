package linux

// sockets serves the calls that are for sockets alone.
type sockets struct {
	user        *userMemory
	ending      *ending
	pipes       *pipes
	descriptors *descriptors
	transfers   *transfers
}

const (
	localFamily  = 1
	streamSocket = 1
)

// socketpair makes the only sockets there are: two ends of a stream, inside the guest.
func (s *sockets) socketpair(a arguments) result {
	const datagram, packets, typeMask = 2, 5, 0xf
	switch kind := a.int(1) & typeMask; {
	case a.int(0) != localFamily:
		return eafnosupport
	case kind == datagram || kind == packets:
		return s.ending.unsupported("%s calls socketpair for datagrams, and goldrun has only streams; leave out the test that needs them", s.ending.describeCaller())
	case kind != streamSocket:
		return einval
	}
	return s.descriptors.installPair(fileSocket, a.int(1)&^typeMask, a[3])
}

// on makes a call whose first argument must be a socket.
func (s *sockets) on(call fileHandler) handler {
	return s.descriptors.onFile(func(file openFile, a arguments) result {
		if file.kind != fileSocket {
			return enotsock
		}
		return call(file, a)
	})
}

// socketCapacity returns what a socket's pipe holds. Only the first pipes are large, to bound their memory.
func socketCapacity(pipeID int32, sendBuffer uint32) int32 {
	if pipeID > maxPipes/8 {
		return min(int32(sendBuffer), pipeCapacity)
	}
	return int32(sendBuffer)
}

// refuse answers a call that is for sockets without a peer.
func (s *sockets) refuse(refusal result) handler {
	return s.on(func(openFile, arguments) result { return refusal })
}

// name gives the name of either end, which is only its family.
func (s *sockets) name(_ openFile, a arguments) result {
	name := []byte{localFamily, 0}
	if _, failed := s.user.putFitting(a[1], a[2], name); failed != 0 {
		return failed
	}
	return s.user.putWords(a[2], uint32(len(name)))
}

func socketTransfer(a arguments) transfer {
	const peek, dontWait, waitAll, noSignal = 2, 0x40, 0x100, 0x4000
	t := single(a)
	t.peek, t.noWait, t.noSignal = a.int(3)&peek != 0, a.int(3)&dontWait != 0, a.int(3)&noSignal != 0
	t.waitAll = a.int(3)&waitAll != 0
	return t
}

func (s *sockets) send(_ openFile, a arguments) result {
	return s.transfers.writeSpans(socketTransfer(a))
}

func (s *sockets) receive(_ openFile, a arguments) result {
	if a[4] != 0 && s.user.putWords(a[5], 0) != 0 { // the peer's address is empty
		return efault
	}
	return s.transfers.readSpans(socketTransfer(a))
}

func (s *sockets) shutdown(file openFile, a arguments) result {
	const reading, writing, both = 0, 1, 2
	if a.int(1) > both {
		return einval
	}
	if a.int(1) != writing {
		s.pipes.attach(openFile{source: file.source}, -1)
		file.source = 0
	}
	if a.int(1) != reading {
		s.pipes.attach(openFile{sink: file.sink}, -1)
		file.sink = 0
	}
	s.descriptors.save(file)
	return 0
}
