from veclane.isa.faults import FAULT_MEANINGS, Fault
from veclane.isa.registers import ADDRESS_BITS, REGISTERS


def test_every_register_has_a_word_of_its_own():
    offsets = [register.offset for register in REGISTERS.values()]
    assert len(set(offsets)) == len(offsets)
    assert set(offsets) <= set(range(0, 1 << ADDRESS_BITS, 4))


def test_every_fault_cause_has_a_meaning():
    assert set(FAULT_MEANINGS) == set(Fault)
