//! The unit symbols that are understood, with their sizes in SI units.

use std::collections::HashMap;
use std::sync::LazyLock;

/// The powers of mass, length, time, temperature, angle and electric current.
pub type Dimension = [i32; 6];

pub const NONE: Dimension = [0; 6];
pub const MASS: Dimension = [1, 0, 0, 0, 0, 0];
pub const LENGTH: Dimension = [0, 1, 0, 0, 0, 0];
pub const AREA: Dimension = [0, 2, 0, 0, 0, 0];
pub const VOLUME: Dimension = [0, 3, 0, 0, 0, 0];
pub const TIME: Dimension = [0, 0, 1, 0, 0, 0];
const FREQUENCY: Dimension = [0, 0, -1, 0, 0, 0];
pub const FORCE: Dimension = [1, 1, -2, 0, 0, 0];
pub const STRESS: Dimension = [1, -1, -2, 0, 0, 0];
pub const ENERGY: Dimension = [1, 2, -2, 0, 0, 0];
pub const POWER: Dimension = [1, 2, -3, 0, 0, 0];
const DENSITY: Dimension = [1, -3, 0, 0, 0, 0];
const VISCOSITY: Dimension = [1, -1, -1, 0, 0, 0];
pub const TEMPERATURE: Dimension = [0, 0, 0, 1, 0, 0];
const ANGLE: Dimension = [0, 0, 0, 0, 1, 0];
const CURRENT: Dimension = [0, 0, 0, 0, 0, 1];
const CHARGE: Dimension = [0, 0, 1, 0, 0, 1];
const RESISTANCE: Dimension = [1, 2, -3, 0, 0, -2];
const CONDUCTANCE: Dimension = [-1, -2, 3, 0, 0, 2];

// These are the exact definitions of the US units, and standard gravity, in SI units.
const POUND: f64 = 0.453_592_37;
const INCH: f64 = 0.0254;
const FOOT: f64 = 0.3048;
const YARD: f64 = 0.9144;
const US_GALLON: f64 = 231.0 * INCH * INCH * INCH;
const GRAVITY: f64 = 9.806_65;
const POUND_FORCE: f64 = POUND * GRAVITY;
const PSI: f64 = POUND_FORCE / (INCH * INCH);
const DAY: f64 = 86_400.0;
const YEAR: f64 = 365.25 * DAY;

/// A unit that converts to others of its dimension.
#[derive(Debug)]
pub struct Symbol {
    /// The spelling that is written, then the others that are read, with `|` between them.
    names: &'static str,
    /// One of it in SI units.
    pub size: f64,
    pub dimension: Dimension,
}

const fn symbol(names: &'static str, size: f64, dimension: Dimension) -> Symbol {
    Symbol { names, size, dimension }
}

/// Within a dimension, the order is that of preference where files disagree on a unit.
const SYMBOLS: &[Symbol] = &[
    symbol("kg|kgs|kilo|kilogram|kilogramme|кг|公斤|千克", 1.0, MASS),
    symbol("g|gm|gms|gram|gramme|г|克", 1e-3, MASS),
    symbol("mg|milligram|мг", 1e-6, MASS),
    symbol("t|T|Mg|MT|tonne|metric ton|т|吨", 1e3, MASS),
    // It keeps its spelling, so that the reader can say that the metric ton is assumed.
    symbol("ton|tons", 1e3, MASS),
    symbol("lb|lbs|lbm|pound", POUND, MASS),
    symbol("oz|ounce", POUND / 16.0, MASS),
    symbol("short ton|US ton", 2000.0 * POUND, MASS),
    symbol("long ton", 2240.0 * POUND, MASS),
    symbol("cwt|100 lb|100lb|100 lbs|100lbs", 100.0 * POUND, MASS),
    symbol("100 kg|100kg|100 кг", 100.0, MASS),
    symbol("mm|millimeter|millimetre|мм|毫米", 1e-3, LENGTH),
    symbol("m|meter|metre|mtr|м|米", 1.0, LENGTH),
    symbol("cm|cms|centimeter|centimetre|см|厘米", 1e-2, LENGTH),
    symbol("µm|μm|um|micron|microm|micrometer|micrometre|мкм", 1e-6, LENGTH),
    symbol("km|kilometer|kilometre|км", 1e3, LENGTH),
    symbol("dm|decimeter|decimetre|дм", 0.1, LENGTH),
    symbol("nm|nanometer|nanometre|нм", 1e-9, LENGTH),
    symbol("in|inch|inches", INCH, LENGTH),
    symbol("ft|foot|feet", FOOT, LENGTH),
    symbol("yd|yds|yard", YARD, LENGTH),
    symbol("L|l|ltr|ltrs|litre|liter|л", 1e-3, VOLUME),
    symbol("mL|ml|millilitre|milliliter|мл", 1e-6, VOLUME),
    symbol("gal|gallon", US_GALLON, VOLUME),
    symbol("fl oz|floz|fluid oz|fluid ounce|oz fl", US_GALLON / 128.0, VOLUME),
    symbol("cy", YARD * YARD * YARD, VOLUME),
    symbol("pcy", POUND / (YARD * YARD * YARD), DENSITY),
    symbol("pcf", POUND / (FOOT * FOOT * FOOT), DENSITY),
    symbol("d|day|days|Tage|dias|días|jours|сут|сутки|суток|дн|дни|дней|天|日", DAY, TIME),
    symbol("s|sec|secs|second|с|сек|秒", 1.0, TIME),
    symbol("min|mins|minute|мин|分钟", 60.0, TIME),
    symbol("h|hr|hrs|hour|ч|час|小时", 3600.0, TIME),
    symbol("ms|msec|millisecond|мс", 1e-3, TIME),
    symbol("µs|μs|us|μsec|usec|microsecond|мкс", 1e-6, TIME),
    symbol("week|wk|wks", 7.0 * DAY, TIME),
    symbol("month|мес", YEAR / 12.0, TIME),
    symbol("yr|yrs|year", YEAR, TIME),
    symbol("Hz|hertz|Гц", 1.0, FREQUENCY),
    symbol("kHz|kilohertz|кГц", 1e3, FREQUENCY),
    symbol("kN|kilonewton|кН|千牛", 1e3, FORCE),
    symbol("N|newton|Н", 1.0, FORCE),
    symbol("mN|millinewton|мН", 1e-3, FORCE),
    symbol("daN|даН", 10.0, FORCE),
    symbol("MN|meganewton|МН", 1e6, FORCE),
    symbol("kgf|kp|kg force|kilogram force|кгс", GRAVITY, FORCE),
    symbol("tf|tonf|tonnef|ton force|tons force|tonne force|тс", 1e3 * GRAVITY, FORCE),
    symbol("lbf|lb force|pound force|pounds force", POUND_FORCE, FORCE),
    symbol("kip|kips", 1e3 * POUND_FORCE, FORCE),
    symbol("short tonf", 2000.0 * POUND_FORCE, FORCE),
    symbol("long tonf", 2240.0 * POUND_FORCE, FORCE),
    symbol("MPa|megapascal|МПа|兆帕", 1e6, STRESS),
    symbol("GPa|gigapascal|ГПа", 1e9, STRESS),
    symbol("kPa|kilopascal|кПа", 1e3, STRESS),
    symbol("Pa|pascal|Па", 1.0, STRESS),
    symbol("mPa|millipascal|мПа", 1e-3, STRESS),
    symbol("bar|бар", 1e5, STRESS),
    symbol("psi", PSI, STRESS),
    symbol("ksc", 1e4 * GRAVITY, STRESS),
    symbol("psf", POUND_FORCE / (FOOT * FOOT), STRESS),
    symbol("ksi", 1e3 * PSI, STRESS),
    symbol("cP|centipoise", 1e-3, VISCOSITY),
    symbol("J|joule|Дж", 1.0, ENERGY),
    symbol("mJ|millijoule", 1e-3, ENERGY),
    symbol("kJ|kilojoule|кДж", 1e3, ENERGY),
    symbol("MJ|megajoule|МДж", 1e6, ENERGY),
    symbol("GJ|gigajoule", 1e9, ENERGY),
    symbol("kWh", 3.6e6, ENERGY),
    symbol("kNm", 1e3, ENERGY),
    symbol("Nm", 1.0, ENERGY),
    symbol("Nmm", 1e-3, ENERGY),
    symbol("kNmm", 1.0, ENERGY),
    symbol("kNcm", 10.0, ENERGY),
    symbol("W|watt|Вт", 1.0, POWER),
    symbol("kW|kilowatt|кВт", 1e3, POWER),
    symbol("mW|milliwatt|мВт", 1e-3, POWER),
    symbol("µW|μW|uW|microwatt", 1e-6, POWER),
    symbol(
        "°C|C|oC|degC|° C|deg C|deg °C|degree C|degrees C|celsius|centigrade|deg celsius|degree celsius|\
         degrees celsius|degree centigrade|degrees centigrade|°С|° С|оС",
        1.0,
        TEMPERATURE,
    ),
    symbol("K|°K|deg K|kelvin", 1.0, TEMPERATURE),
    symbol(
        "°F|F|oF|degF|° F|deg F|deg °F|degree F|degrees F|fahrenheit|deg fahrenheit|degree fahrenheit|\
         degrees fahrenheit",
        5.0 / 9.0,
        TEMPERATURE,
    ),
    symbol("deg|°|degree", std::f64::consts::PI / 180.0, ANGLE),
    symbol("rad|radian", 1.0, ANGLE),
    symbol("mA|milliamp|milliampere", 1e-3, CURRENT),
    symbol("amp|amps|ampere", 1.0, CURRENT),
    symbol("coulomb|Кл", 1.0, CHARGE),
    symbol("Ω|ohm|ohms|Ом", 1.0, RESISTANCE),
    symbol("kΩ|kohm|k ohm|kiloohm|kilohm|кОм", 1e3, RESISTANCE),
    symbol("S|siemens", 1.0, CONDUCTANCE),
    symbol("mS|millisiemens", 1e-3, CONDUCTANCE),
    symbol("dS", 0.1, CONDUCTANCE),
    symbol("µS|μS|uS|microsiemens", 1e-6, CONDUCTANCE),
    symbol("%|percent|per cent|pct|% strain|percent strain", 1e-2, NONE),
    symbol("wt%|wt %|% wt|% w/w|w/w %|mass%|mass %|% mass|% by mass|% by weight|% by wt|M %", 1e-2, NONE),
    symbol("vol%|vol %|% vol|% v/v|v/v %|% by volume|% by vol", 1e-2, NONE),
    symbol(
        "% bwoc|%bwoc|% bwc|% of cement|% by weight of cement|% by mass of cement|% of cement weight|\
         % of cement mass",
        1e-2,
        NONE,
    ),
    symbol(
        "% bwob|%bwob|% bwb|% of binder|% by weight of binder|% by mass of binder|% of binder weight|\
         % of binder mass",
        1e-2,
        NONE,
    ),
    symbol("‰|o/oo|0/00|%o|permille|permil|per mille|per mil|promille|mε|mstrain|millistrain", 1e-3, NONE),
    symbol("µε|με|μe|ue|uε|microstrain|ustrain|μstrain|microε", 1e-6, NONE),
    symbol("ppm", 1e-6, NONE),
];

/// Percentages that say what they are a share of. Each converts to a plain one, but not to another of these.
pub const SHARES: [&str; 4] = ["wt%", "vol%", "% bwoc", "% bwob"];

/// Units that convert to nothing but themselves. `$` is one of them: many currencies use that sign.
const STANDALONE: &[&str] = &[
    "px|pixel",
    "V|volt",
    "mV|millivolt|мВ",
    "rpm",
    "$",
    "EUR|€|euro",
    "GBP|£",
    "INR|₹",
    "CNY|RMB",
    "TRY|₺",
];

/// These codes too convert only to themselves. They are read only in capitals.
const CURRENCIES: &str = "USD JPY CHF CAD AUD NZD SEK NOK DKK PLN CZK HUF RON BRL MXN ARS CLP COP ZAR EGP \
                          NGN KES SAR AED QAR IQD IRR ILS PKR BDT LKR KRW TWD HKD SGD MYR THB VND IDR PHP \
                          RUB UAH";

/// In another case these are other units or plain words, such as `MPa`, `US` and `of`.
const CASE_MATTERS: &str = "mPa|мПа|mS|dS|µS|μS|uS|us|ue|oC|oF|оС|mA|cP|MT|M %";

/// A name that is this long is a word, and may take a plural `s`.
const SHORTEST_WORD: usize = 4;

/// The tables above, arranged for looking a spelling up.
struct Index {
    /// The written spelling for each one that is read.
    exact: HashMap<&'static str, &'static str>,
    /// The same by lower case. `None` means that several symbols fit, as for `mn`.
    any_case: HashMap<String, Option<&'static str>>,
    /// The position in [`SYMBOLS`] of each written spelling.
    positions: HashMap<&'static str, usize>,
}

static INDEX: LazyLock<Index> = LazyLock::new(Index::build);

impl Index {
    fn build() -> Self {
        let mut index = Self { exact: HashMap::new(), any_case: HashMap::new(), positions: HashMap::new() };
        let all_names = SYMBOLS.iter().map(|symbol| symbol.names).chain(STANDALONE.iter().copied());
        for (position, names) in all_names.enumerate() {
            let written = names.split('|').next().unwrap_or(names);
            index.positions.insert(written, position);
            for name in names.split('|') {
                index.add_spelling(name, written);
            }
        }
        for code in CURRENCIES.split_whitespace() {
            index.exact.insert(code, code);
        }
        index
    }

    fn add_spelling(&mut self, name: &'static str, written: &'static str) {
        self.exact.insert(name, written);
        let case_matters = name.chars().count() == 1 || CASE_MATTERS.split('|').any(|strict| strict == name);
        if case_matters {
            return;
        }
        let fitting = self.any_case.entry(name.to_lowercase()).or_insert(Some(written));
        if *fitting != Some(written) {
            *fitting = None;
        }
    }
}

/// The written spelling of a symbol that is typed exactly as it is listed.
pub fn exact_spelling(text: &str) -> Option<&'static str> {
    INDEX.exact.get(text).copied()
}

/// The written spelling of a symbol. Case is ignored where only one symbol of several letters fits.
pub fn spelling(text: &str) -> Option<&'static str> {
    if let Some(written) = exact_spelling(text) {
        return Some(written);
    }
    let lower = text.to_lowercase();
    if let Some(fitting) = INDEX.any_case.get(&lower) {
        return *fitting;
    }
    let singular = lower.strip_suffix('s').filter(|singular| singular.len() >= SHORTEST_WORD)?;
    *INDEX.any_case.get(singular)?
}

/// The symbol with that written spelling, unless it stands alone.
pub fn find(spelling: &str) -> Option<&'static Symbol> {
    SYMBOLS.get(rank(spelling))
}

/// The lower it is, the more a symbol is preferred to others of its dimension.
pub fn rank(spelling: &str) -> usize {
    INDEX.positions.get(spelling).copied().unwrap_or(usize::MAX)
}

/// Where a temperature scale has its zero, in kelvin.
pub fn zero(spelling: &str) -> f64 {
    match spelling {
        "°C" => 273.15,
        "°F" => 459.67 * 5.0 / 9.0,
        _ => 0.0,
    }
}
