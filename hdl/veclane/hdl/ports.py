"""The top level's ports, under the names that AXI tools look for."""

from enum import IntEnum
from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.registers import ADDRESS_BITS, ATTRIBUTES, REGISTER_BITS

from .axi import LEN_BITS
from .lib.streams import Stream

_BURST_INCR = 0b01


class Response(IntEnum):
    OKAY = 0b00
    SLVERR = 0b10


def top_signature(config: Config) -> wiring.Signature:
    request = {"id": 1, "addr": config.address_bits, "len": LEN_BITS, "size": 3, "burst": 2}
    request |= {"lock": 1, "cache": 4, "prot": 3}
    data_bits = 8 * config.bus_bytes
    lite_request = {"addr": ADDRESS_BITS, "prot": 3}
    channels = {
        "s_axis_cmd_t": (In, {"data": 8 * command_bus_bytes(config), "last": 1}),
        "s_axil_aw": (In, lite_request),
        "s_axil_w": (In, {"data": REGISTER_BITS, "strb": REGISTER_BITS // 8}),
        "s_axil_b": (Out, {"resp": 2}),
        "s_axil_ar": (In, lite_request),
        "s_axil_r": (Out, {"data": REGISTER_BITS, "resp": 2}),
        "m_axi_aw": (Out, request),
        "m_axi_w": (Out, {"data": data_bits, "strb": config.bus_bytes, "last": 1}),
        "m_axi_b": (In, {"id": 1, "resp": 2}),
        "m_axi_ar": (Out, request),
        "m_axi_r": (In, {"id": 1, "data": data_bits, "resp": 2, "last": 1}),
    }
    members = {"irq": Out(1)}
    for prefix, (flow, payload) in channels.items():
        members |= {prefix + name: flow(width) for name, width in payload.items()}
        members |= {f"{prefix}valid": flow(1), f"{prefix}ready": flow(1).flip()}
    return wiring.Signature(members)


def attach_commands(m: Module, top: Any, beats: Stream) -> None:
    _receive(m, top, "s_axis_cmd_t", beats, bits=top.s_axis_cmd_tdata, last=top.s_axis_cmd_tlast)


def attach_registers(m: Module, top: Any, bus: Any) -> None:
    def response(channel: Stream) -> Any:
        return Mux(channel.p.error, Response.SLVERR, Response.OKAY)

    _receive(m, top, "s_axil_aw", bus.aw, address=top.s_axil_awaddr)
    _receive(m, top, "s_axil_w", bus.w, data=top.s_axil_wdata, strobe=top.s_axil_wstrb)
    _send(m, top, "s_axil_b", bus.b, resp=response(bus.b))
    _receive(m, top, "s_axil_ar", bus.ar, address=top.s_axil_araddr)
    _send(m, top, "s_axil_r", bus.r, data=bus.r.p.data, resp=response(bus.r))


def attach_attributes(m: Module, top: Any, attributes: Any) -> None:
    m.d.comb += [getattr(top, f"m_axi_{name}").eq(attributes[name]) for name in ATTRIBUTES]


def attach_memory(m: Module, top: Any, reads: Any, writes: Any) -> None:
    """Both error responses, SLVERR and DECERR, have their high bit set."""
    fixed = {"size": exact_log2(len(top.m_axi_wstrb)), "burst": _BURST_INCR, "id": 0, "lock": 0}
    for prefix, channel in (("m_axi_ar", reads.ar), ("m_axi_aw", writes.aw)):
        _send(m, top, prefix, channel, addr=channel.p.address, len=channel.p.len, **fixed)
    beat = writes.w.p
    _send(m, top, "m_axi_w", writes.w, data=beat.data, strb=beat.strobe, last=beat.last)
    _receive(m, top, "m_axi_b", writes.b, error=top.m_axi_bresp[1])
    received = {"data": top.m_axi_rdata, "error": top.m_axi_rresp[1], "last": top.m_axi_rlast}
    _receive(m, top, "m_axi_r", reads.r, **received)


def _send(m: Module, top: Any, prefix: str, channel: Stream, **ports: Any) -> None:
    for name, value in {**ports, "valid": channel.valid}.items():
        m.d.comb += getattr(top, prefix + name).eq(value)
    m.d.comb += channel.ready.eq(getattr(top, f"{prefix}ready"))


def _receive(m: Module, top: Any, prefix: str, channel: Stream, **fields: Any) -> None:
    m.d.comb += [channel.p[name].eq(value) for name, value in fields.items()]
    m.d.comb += channel.valid.eq(getattr(top, f"{prefix}valid"))
    m.d.comb += getattr(top, f"{prefix}ready").eq(channel.ready)
