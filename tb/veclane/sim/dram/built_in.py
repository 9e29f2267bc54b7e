"""The devices that have a name. Their values are those of DRAMsim3's files for them."""

from .device import Device

# fmt: off
DEVICES = {
    # 4 Gb x16 parts, in two ranks.
    "ddr3-1600": Device(
        protocol="DDR3", bankgroups=1, banks_per_group=8, rows=32768, columns=1024, device_width=16,
        tCK=1.25, CL=11, CWL=8, tRCD=11, tRP=11, tRAS=28, tRTP=6, tWR=12, tRTRS=1,
        tCCD_S=4, tCCD_L=4, tRRD_S=5, tRRD_L=5, tWTR_S=6, tWTR_L=6, tFAW=32, tRFC=208,
        channel_size=4096, channels=1, bus_width=64, address_mapping="rochrababgco",
        cmd_queue_size=8,
    ),
    # 8 Gb x8 parts, in two ranks.
    "ddr4-3200": Device(
        protocol="DDR4", bankgroups=4, banks_per_group=4, rows=65536, columns=1024, device_width=8,
        tCK=0.63, CL=22, CWL=16, tRCD=22, tRP=22, tRAS=52, tRTP=12, tWR=24, tRTRS=1,
        tCCD_S=4, tCCD_L=8, tRRD_S=4, tRRD_L=8, tWTR_S=4, tWTR_L=12, tFAW=34, tRFC=560, tREFI=12480,
        channel_size=16384, channels=1, bus_width=64, address_mapping="rochrababgco",
        cmd_queue_size=8,
    ),
    # One of a stack's eight channels.
    "hbm2": Device(
        protocol="HBM", bankgroups=4, banks_per_group=4, rows=32768, columns=64, device_width=128,
        BL=4, tCK=1.0, CL=14, CWL=4, tRCDRD=14, tRCDWR=14, tRP=14, tRAS=34, tWR=16,
        tCCD_S=1, tCCD_L=2, tRRD_S=4, tRRD_L=6, tWTR_S=6, tWTR_L=8, tFAW=30, tRFC=260, tREFI=3900,
        tREFIb=128, channel_size=1024, channels=1, bus_width=128, address_mapping="rorabgbachco",
        cmd_queue_size=8,
    ),
}
# fmt: on
