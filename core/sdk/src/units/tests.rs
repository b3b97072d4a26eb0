//! Units as labs type them are read, written one way, and converted by the published factors.

use std::cmp::Ordering;

use super::*;

fn convert(value: f64, from: &str, to: &str) -> f64 {
    let conversion = Unit::parse(from).unwrap().to(&Unit::parse(to).unwrap()).unwrap();
    conversion.map_or(value, |conversion| conversion.apply(value))
}

#[test]
fn conversions_match_the_published_factors() {
    // NIST Special Publication 811, appendix B.
    for (from, to, factor) in [
        ("psi", "kPa", 6.894_757),
        ("kgf/cm2", "MPa", 0.098_066_5),
        ("lb/yd3", "kg/m3", 0.593_276_4),
        ("kip", "kN", 4.448_222),
        ("kN m", "J", 1000.0),
        ("USD/t", "USD/kg", 0.001),
    ] {
        assert!((convert(1.0, from, to) / factor - 1.0).abs() < 1e-6, "{from} to {to}");
    }
    assert!((convert(212.0, "°F", "C") - 100.0).abs() < 1e-9);
    assert_eq!(convert(9.0, "g", "kg"), 0.009);
    assert_eq!(Unit::named("N/mm²").to(&Unit::named("Mpa")).unwrap(), None);
    let weighed = Unit::named("MPa").to(&Unit::named("kg/cm2")).unwrap_err();
    assert!(weighed.to_string().contains("COLUMN: kgf/cm2"), "{weighed}");
    assert!(Unit::named("USD/kg").to(&Unit::named("EUR/kg")).is_err());
}

#[test]
fn every_spelling_is_written_one_way_and_reads_back() {
    for (typed, written) in [
        ("kg/m^3", "kg/m3"),
        ("KG m⁻³", "kg/m3"),
        ("kg CO2-eq/kg", "kg/kg"),
        ("kN-m", "kN·m"),
        ("W/(m K)", "W/m/K"),
        ("1/mm", "1/mm"),
        ("Days", "d"),
        ("kg in a m^3 mixture", "kg/m3"),
        ("MPa, megapascals", "MPa"),
        ("micro_m/m", "µm/m"),
    ] {
        assert_eq!(Unit::parse(typed).unwrap().to_string(), written);
        assert_eq!(Unit::parse(written), Unit::parse(typed));
    }
}

#[test]
fn what_labs_type_is_read() {
    let spellings = "deg C=°C|° C=°C|oC=°C|℃=°C|Degrees Celsius=°C|deg. F=°F|deg C/min=°C/min|T=t|Tons=ton|\
        tonf=tf|N/sq.mm=N/mm2|N per square millimetre=N/mm2|㎫=MPa|㎏/㎥=kg/m3|ＭＰａ=MPa|МПа=MPa|кН=kN|\
        кг/м3=kg/m3|ue=µε|µe=µε|Micro strains=µε|mε=‰|mstrain=‰|o/oo=‰|per mille=‰|Per cent=%|g/cc=g/cm3|\
        gm=g|kgs=kg|kg/cum=kg/m3|Kg/Cu.m=kg/m3|lb/cu yd=lb/yd3|ltr=L|wt%=wt%|wt.%=wt%|Vol.-%=vol%|\
        % bwoc=% bwoc|oz/cwt=oz/cwt|fl. oz/yd3=fl oz/yd3|ml/100kg=mL/100 kg|µs=µs|months=month|kNmm=kNmm|\
        KN-M=kN·m|mPa.s=mPa·s|mW/g=mW/g|Coulombs=coulomb|$/ton=$/ton|sq in=in2|Newtons=N|VOLTS=V|\
        millimetres=mm|kilo newtons=kN|mS/cm=mS/cm|kohm-cm=kΩ·cm|KN/S=kN/s|Mpa=MPa|\
        metres per second squared=m/s2";
    for case in spellings.split('|') {
        let (typed, written) = case.split_once('=').unwrap();
        assert_eq!(Unit::parse(typed).map(|unit| unit.to_string()).as_deref(), Some(written), "{typed}");
        assert_eq!(Unit::parse(written), Unit::parse(typed), "{written}");
    }
    for text in ["mPa", "of", "US", "S", "S/C", "100 kg", "T2", "sq", "1", "-m", "MAX"] {
        assert_eq!(Unit::parse(text), None, "{text}");
    }
}

#[test]
fn doses_strains_and_tonnes_convert() {
    for (from, to, factor) in [
        ("T", "kN", 9.806_65),
        ("ton", "kg", 1000.0),
        ("t/m2", "kPa", 9.806_65),
        ("short ton", "kg", 907.184_74),
        ("fl oz", "mL", 29.573_53),
        ("fl oz/cwt", "mL/100 kg", 65.198_47),
        ("mS/cm", "S/m", 0.1),
        ("mPa s", "cP", 1.0),
        ("mm/m", "µε", 1000.0),
        ("% bwoc", "%", 1.0),
    ] {
        assert!((convert(1.0, from, to) / factor - 1.0).abs() < 1e-6, "{from} to {to}");
    }
    assert_eq!(convert(32.0, "deg F", "deg C"), 0.0);
    assert_eq!(Unit::named("1").to(&Unit::named("‰")).unwrap().unwrap().apply(0.002), 2.0);
    assert!(!Unit::named("wt%").converts_to(&Unit::named("vol%")));
}

#[test]
fn only_rounding_errors_are_ignored_in_a_comparison() {
    assert_eq!(compare(0.1 + 0.2, 0.3), Some(Ordering::Equal));
    assert_eq!(compare(0.300_000_001, 0.3), Some(Ordering::Greater));
    assert_eq!(compare(900_000_000_000_001.0, 900_000_000_000_002.0), Some(Ordering::Less));
}

#[test]
fn products_cancel() {
    assert_eq!(Unit::named("kg/m3").times(&Unit::named("USD/kg")).to_string(), "USD/m3");
    assert_eq!(Unit::named("kg/m3").times(&Unit::named("kg/kg")).to_string(), "kg/m3");
    assert_eq!(Unit::named("kg/m3").per(&Unit::named("kg/m3")).shown(), None);
}
