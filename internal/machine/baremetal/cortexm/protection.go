package cortexm

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine/baremetal/core"
)

// The parts of the default memory map.
const (
	peripheralSpace = 0x40000000
	externalRAM     = 0x60000000
	externalDevices = 0xa0000000
)

func neverExecutes(address ir.Address) bool {
	return address >= externalDevices || address >= peripheralSpace && address < externalRAM
}

// rights is what an enabled MPU makes of one setting.
type rights struct {
	regions                  []region
	background, overlapFails bool
	privileged, unprivileged *memory.Policy
}

func newRights(m *model, setting *mpuSetting) *rights {
	r := &rights{background: setting.control&mpuBackground != 0, overlapFails: m.v8()}
	edges := []ir.Address{peripheralSpace, externalRAM, externalDevices, privateBus, privateBus + privateBusSize}
	for number, registers := range setting.regions {
		if registers[1]&1 == 0 {
			continue
		}
		region := m.decodeRegion(registers)
		region.number = number
		r.regions, edges = append(r.regions, region), append(edges, region.First, region.Last+1)
		for part := ir.Address(1); part < 8 && region.holes != 0; part++ {
			edges = append(edges, region.First+part*region.eighth())
		}
	}
	r.privileged = memory.NewPolicy(edges, func(address ir.Address) memory.Perm { return r.at(address, true) })
	r.unprivileged = memory.NewPolicy(edges, func(address ir.Address) memory.Perm { return r.at(address, false) })
	return r
}

// match returns the last region that covers an address, and how many do. None covers the private bus.
func (r *rights) match(address ir.Address) (last *region, matches int) {
	for i := range r.regions {
		if r.regions[i].covers(address) && address-privateBus >= privateBusSize {
			last, matches = &r.regions[i], matches+1
		}
	}
	return last, matches
}

func (r *rights) at(address ir.Address, privileged bool) (perm memory.Perm) {
	switch region, matches := r.match(address); {
	case matches > 1 && r.overlapFails:
	case matches > 0 && privileged:
		perm = region.privileged
	case matches > 0:
		perm = region.unprivileged
	case address-privateBus < privateBusSize || r.background && privileged:
		if perm = readWrite; !neverExecutes(address) {
			perm |= memory.Execute
		}
	}
	if address >= privateBus {
		perm &^= memory.Execute
	}
	return perm
}

// protection is derived from the MPU's registers, and so is no part of a snapshot.
type protection struct {
	protector core.Protector
	// rights is nil while the MPU is off.
	rights *rights
	// knownRights spares the work when a thread's regions come back.
	knownRights map[mpuSetting]*rights
}

// followMPU is for after any change to the MPU's registers.
func (c *Core) followMPU() {
	const maxKnownRights = 1024
	if c.rights = nil; c.mpu.control&mpuEnable != 0 {
		if c.rights = c.knownRights[c.mpu.mpuSetting]; c.rights == nil {
			if c.knownRights == nil || len(c.knownRights) == maxKnownRights {
				c.knownRights = map[mpuSetting]*rights{}
			}
			c.rights = newRights(&c.model, &c.mpu.mpuSetting)
			c.knownRights[c.mpu.mpuSetting] = c.rights
		}
	}
	c.protector.Enforce(c.policy(c.privileged()))
}

// policy returns what the MPU allows at the present priority.
func (c *Core) policy(privileged bool) *memory.Policy {
	return c.policyAt(privileged, c.faultmask || c.active.has(hardFault) || c.active.has(nmi))
}

func (c *Core) policyAt(privileged, negativePriority bool) *memory.Policy {
	switch {
	case c.rights == nil || negativePriority && c.mpu.control&mpuInFaults == 0:
		return nil
	case privileged:
		return c.rights.privileged
	}
	return c.rights.unprivileged
}

// writeFrame stacks as far as a policy allows.
func (c *Core) writeFrame(policy *memory.Policy, address ir.Address, frame []byte) *memory.Fault {
	refusal := policy.Check(address, ir.Address(len(frame)), memory.Write)
	if refusal != nil {
		frame = frame[:refusal.Address-address]
	}
	if fault := c.engine.Memory.Write(address, frame); fault != nil {
		return fault
	}
	return refusal
}

func (c *Core) readFrame(policy *memory.Policy, address ir.Address, frame []byte) *memory.Fault {
	if refusal := policy.Check(address, ir.Address(len(frame)), memory.Read); refusal != nil {
		return refusal
	}
	return c.engine.Memory.Read(address, frame)
}

// frameFault takes a BusFault status bit. MemManage has the same ones, a byte lower.
func (c *Core) frameFault(busStatus uint32, pc ir.Address, fault *memory.Fault) {
	if fault.Cause == memory.Protected {
		c.refuse(busStatus>>8, pc, fault)
	} else {
		c.fault(busFault, busStatus, core.AccessIncident(pc, fault))
	}
}

// refuse makes the MPU's fault pending.
func (c *Core) refuse(statusBits uint32, pc ir.Address, fault *memory.Fault) {
	incident := core.AccessIncident(pc, fault)
	switch {
	case fault.Access == memory.Execute:
		incident.What = "is code that the MPU does not let run"
	case statusBits&faultDataAccess == 0:
		incident.What = "has an exception's frame where the MPU does not permit it"
	default:
		incident.What = fault.Deed() + ", which the MPU does not permit"
	}
	c.engine.CountFault()
	c.fault(memManage, statusBits, incident)
}

// testTarget returns the answer of TT and its kin. All memory is Secure, and the other state's MPU is off.
func (c *Core) testTarget(op arm.Op, address ir.Address) uint32 {
	const regionValid, readable, writable, secure = 1 << 16, 1 << 18, 1 << 19, 1 << 22
	switch {
	case op == arm.TTA || op == arm.TTAT:
		return readable | writable | secure
	case !c.privileged():
		return secure
	}
	policy := c.policy(op == arm.TT)
	answer := secure | bitIf(policy.Allows(address, 1, memory.Read), readable) | bitIf(policy.Allows(address, 1, memory.Write), writable)
	if policy != nil {
		if region, matches := c.rights.match(address); matches == 1 {
			answer |= regionValid | uint32(region.number)
		}
	}
	return answer
}

// transferUnprivileged carries out LDRT, STRT and their kin.
func (c *Core) transferUnprivileged(trap *lift.Trap, address ir.Address) {
	in, mem := &trap.Inst, c.engine.Memory
	size, access := ir.Address(in.AccessSize()), memory.Read
	if in.Op.IsStore() {
		access = memory.Write
	}
	var value uint64
	fault := c.policy(false).Check(address, size, access)
	switch {
	case address%size != 0 && c.ccr&ccrUnalignedTrap != 0:
		fault = &memory.Fault{Address: address, Access: access, Cause: memory.Misaligned}
	case fault != nil:
	case address-privateBus < privateBusSize && !c.isOpenToAll(address):
		fault = &memory.Fault{Address: address, Access: access}
	case access == memory.Write:
		fault = mem.BusStore(address, size, uint64(c.cpu.Reg(in.Rt)))
	default:
		value, fault = mem.BusLoad(address, size)
	}
	if fault != nil {
		c.engine.CountFault()
		c.Fault(fault)
		return
	}
	if unused := 32 - 8*size; in.Op == arm.LDRSB || in.Op == arm.LDRSH {
		value = uint64(int32(value) << unused >> unused)
	}
	if access == memory.Read {
		c.setReg(in.Rt, uint32(value))
	}
	c.engine.Finish(trap)
}
