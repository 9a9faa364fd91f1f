"""The gases whose leaks can be weighed."""

from typing import NamedTuple

from plume_common.errors import InputError, cure_for_unknown


class Gas(NamedTuple):
    formula: str
    molar_mass_g: float
    most_background_ppm: float = 10.0  # clean air that reads higher is not being read in ppm


GASES = {
    "acetone": Gas("C3H6O", 58.08),
    "ammonia": Gas("NH3", 17.03),
    "benzene": Gas("C6H6", 78.11),
    "butane": Gas("C4H10", 58.12),
    "carbon dioxide": Gas("CO2", 44.01, 2000.0),
    "carbon monoxide": Gas("CO", 28.01),
    "chlorine": Gas("Cl2", 70.90),
    "ethane": Gas("C2H6", 30.07),
    "ethanol": Gas("C2H5OH", 46.07),
    "ethylene": Gas("C2H4", 28.05),
    "helium": Gas("He", 4.003),
    "hydrogen": Gas("H2", 2.016),
    "hydrogen sulfide": Gas("H2S", 34.08),
    "isobutylene": Gas("C4H8", 56.11),
    "isopropanol": Gas("C3H7OH", 60.10),
    "methane": Gas("CH4", 16.04),
    "methanol": Gas("CH3OH", 32.04),
    "nitrogen dioxide": Gas("NO2", 46.01),
    "nitrous oxide": Gas("N2O", 44.01),
    "propane": Gas("C3H8", 44.10),
    "sulfur dioxide": Gas("SO2", 64.07),
    "sulfur hexafluoride": Gas("SF6", 146.06),
    "toluene": Gas("C7H8", 92.14),
}


def gas_named(name: str) -> Gas:
    """By name or formula, in any case."""
    wanted = name.strip().lower().replace("_", " ").replace("-", " ").replace("sulph", "sulf")
    for known, gas in GASES.items():
        if wanted in (known, gas.formula.lower()):
            return gas
    cure = cure_for_unknown(wanted, GASES, f"set it to one of {', '.join(GASES)}")
    raise InputError(f"gas is {name!r}; {cure}")
