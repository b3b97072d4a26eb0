//! The unit symbols that are understood, with their sizes in SI units.

/// The powers of mass, length, time, temperature and angle.
pub type Dimension = [i32; 5];

pub const NONE: Dimension = [0; 5];
const MASS: Dimension = [1, 0, 0, 0, 0];
const LENGTH: Dimension = [0, 1, 0, 0, 0];
const VOLUME: Dimension = [0, 3, 0, 0, 0];
pub const TIME: Dimension = [0, 0, 1, 0, 0];
const FREQUENCY: Dimension = [0, 0, -1, 0, 0];
const FORCE: Dimension = [1, 1, -2, 0, 0];
const STRESS: Dimension = [1, -1, -2, 0, 0];
const ENERGY: Dimension = [1, 2, -2, 0, 0];
const POWER: Dimension = [1, 2, -3, 0, 0];
const DENSITY: Dimension = [1, -3, 0, 0, 0];
const TEMPERATURE: Dimension = [0, 0, 0, 1, 0];
const ANGLE: Dimension = [0, 0, 0, 0, 1];

const POUND: f64 = 0.453_592_37;
const INCH: f64 = 0.0254;
const FOOT: f64 = 0.3048;
const YARD: f64 = 0.9144;
const GRAVITY: f64 = 9.806_65;
const POUND_FORCE: f64 = POUND * GRAVITY;
const PSI: f64 = POUND_FORCE / (INCH * INCH);
const DAY: f64 = 86_400.0;

#[derive(Debug)]
pub struct Symbol {
    /// The spelling that is written, then the others that are read.
    pub names: &'static [&'static str],
    pub size: f64,
    pub dimension: Dimension,
}

const fn symbol(names: &'static [&'static str], size: f64, dimension: Dimension) -> Symbol {
    Symbol { names, size, dimension }
}

const SYMBOLS: &[Symbol] = &[
    symbol(&["kg"], 1.0, MASS),
    symbol(&["g"], 1e-3, MASS),
    symbol(&["mg"], 1e-6, MASS),
    symbol(&["t", "Mg", "tonne", "tonnes"], 1e3, MASS),
    symbol(&["lb", "lbs"], POUND, MASS),
    symbol(&["oz"], POUND / 16.0, MASS),
    symbol(&["m"], 1.0, LENGTH),
    symbol(&["km"], 1e3, LENGTH),
    symbol(&["dm"], 0.1, LENGTH),
    symbol(&["cm"], 1e-2, LENGTH),
    symbol(&["mm", "millimeter", "millimetre"], 1e-3, LENGTH),
    symbol(&["µm", "μm", "um", "micron", "microns", "microm", "micrometer", "micrometre"], 1e-6, LENGTH),
    symbol(&["nm"], 1e-9, LENGTH),
    symbol(&["in", "inch", "inches"], INCH, LENGTH),
    symbol(&["ft"], FOOT, LENGTH),
    symbol(&["yd"], YARD, LENGTH),
    symbol(&["L", "l", "litre", "liter", "litres", "liters"], 1e-3, VOLUME),
    symbol(&["mL", "ml"], 1e-6, VOLUME),
    symbol(&["gal"], 231.0 * INCH * INCH * INCH, VOLUME),
    symbol(&["cy"], YARD * YARD * YARD, VOLUME),
    symbol(&["pcy"], POUND / (YARD * YARD * YARD), DENSITY),
    symbol(&["pcf"], POUND / (FOOT * FOOT * FOOT), DENSITY),
    symbol(&["s", "sec", "secs", "second", "seconds"], 1.0, TIME),
    symbol(&["ms"], 1e-3, TIME),
    symbol(&["min", "mins", "minute", "minutes"], 60.0, TIME),
    symbol(&["h", "hr", "hrs", "hour", "hours"], 3600.0, TIME),
    symbol(&["d", "day", "days", "Tage"], DAY, TIME),
    symbol(&["week", "weeks"], 7.0 * DAY, TIME),
    symbol(&["yr", "year", "years"], 365.25 * DAY, TIME),
    symbol(&["Hz"], 1.0, FREQUENCY),
    symbol(&["kHz"], 1e3, FREQUENCY),
    symbol(&["N"], 1.0, FORCE),
    symbol(&["mN"], 1e-3, FORCE),
    symbol(&["daN"], 10.0, FORCE),
    symbol(&["kN"], 1e3, FORCE),
    symbol(&["MN"], 1e6, FORCE),
    symbol(&["kgf", "kp"], GRAVITY, FORCE),
    symbol(&["tf"], 1e3 * GRAVITY, FORCE),
    symbol(&["lbf"], POUND_FORCE, FORCE),
    symbol(&["kip", "kips"], 1e3 * POUND_FORCE, FORCE),
    symbol(&["Pa"], 1.0, STRESS),
    symbol(&["kPa"], 1e3, STRESS),
    symbol(&["MPa", "megapascal", "megapascals"], 1e6, STRESS),
    symbol(&["GPa"], 1e9, STRESS),
    symbol(&["bar"], 1e5, STRESS),
    symbol(&["psi"], PSI, STRESS),
    symbol(&["ksc"], 1e4 * GRAVITY, STRESS),
    symbol(&["psf"], POUND_FORCE / (FOOT * FOOT), STRESS),
    symbol(&["ksi"], 1e3 * PSI, STRESS),
    symbol(&["J"], 1.0, ENERGY),
    symbol(&["mJ"], 1e-3, ENERGY),
    symbol(&["kJ"], 1e3, ENERGY),
    symbol(&["MJ"], 1e6, ENERGY),
    symbol(&["GJ"], 1e9, ENERGY),
    symbol(&["kWh"], 3.6e6, ENERGY),
    symbol(&["Nmm"], 1e-3, ENERGY),
    symbol(&["Nm"], 1.0, ENERGY),
    symbol(&["kNm"], 1e3, ENERGY),
    symbol(&["W"], 1.0, POWER),
    symbol(&["kW"], 1e3, POWER),
    symbol(&["K"], 1.0, TEMPERATURE),
    symbol(&["°C", "C", "ºC", "℃", "degC"], 1.0, TEMPERATURE),
    symbol(&["°F", "F", "ºF", "degF"], 5.0 / 9.0, TEMPERATURE),
    symbol(&["rad"], 1.0, ANGLE),
    symbol(&["deg", "°"], std::f64::consts::PI / 180.0, ANGLE),
    symbol(&["%", "percent"], 1e-2, NONE),
    symbol(&["‰"], 1e-3, NONE),
    symbol(&["µε", "με", "microstrain", "ustrain", "µstrain"], 1e-6, NONE),
    symbol(&["ppm"], 1e-6, NONE),
];

/// Units that convert to nothing but themselves. `$` is one of them: many currencies use that sign.
const STANDALONE: &[&[&str]] = &[
    &["px", "pixel", "pixels"],
    &["V"],
    &["mV"],
    &["rpm"],
    &["$"],
    &["EUR", "€"],
    &["GBP", "£"],
    &["INR", "₹"],
    &["CNY", "RMB"],
    &["TRY", "₺"],
];

const CURRENCIES: &str = "USD JPY CHF CAD AUD NZD SEK NOK DKK PLN CZK HUF RON BRL MXN ARS CLP COP ZAR EGP NGN KES \
                          SAR AED QAR IQD IRR ILS PKR BDT LKR KRW TWD HKD SGD MYR THB VND IDR PHP RUB UAH";

/// The written spelling of a symbol. Case is ignored where only one symbol of several letters fits.
pub fn spelling(text: &str) -> Option<&'static str> {
    let all = || SYMBOLS.iter().map(|symbol| symbol.names).chain(STANDALONE.iter().copied());
    let exact = all().find(|names| names.contains(&text)).map(|names| names[0]);
    exact.or_else(|| CURRENCIES.split_whitespace().find(|&code| code == text)).or_else(|| {
        let mut alike = all().filter(|names| names.iter().any(|name| name.eq_ignore_ascii_case(text)));
        // `mPa` is not a slip for `MPa`, but a thousand millionth of it.
        let sure = text.len() > 1 && text != "mPa";
        alike.next().filter(|_| sure && alike.next().is_none()).map(|names| names[0])
    })
}

/// The symbol with that written spelling, unless it stands alone.
pub fn find(spelling: &str) -> Option<&'static Symbol> {
    SYMBOLS.iter().find(|symbol| symbol.names[0] == spelling)
}

/// Where a temperature scale has its zero, in kelvin.
pub fn zero(spelling: &str) -> f64 {
    match spelling {
        "°C" => 273.15,
        "°F" => 459.67 * 5.0 / 9.0,
        _ => 0.0,
    }
}
