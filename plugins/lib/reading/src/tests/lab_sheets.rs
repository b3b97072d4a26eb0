//! Tests the reader on what people type into sheets, and on exports that hold more than one plain table.

use serde_json::json;

use super::{assert_reads, notices, outcome, read};

#[test]
fn a_unit_counts_in_any_row_of_the_header() {
    assert_reads(&[
        (",Strength (MPa),\nmix,7 d,28 d\nA,20,30\n", "mix,Strength 7 d [MPa],Strength 28 d [MPa]|'A',20,30"),
        (",kg/m3,\nmix,cement,water\nA,300,180\n", "mix,cement [kg/m3],water [kg/m3]|'A',300,180"),
        ("Time,Core,Load\ns,Deg C,kN\nSmp,Avg,Max\n0,20.5,1\n", "Time [s],Core [°C],Load [kN]|0,20.5,1"),
        ("mix,fc [MPa],,\n,C1,C2,C3\nA,30,31,32\n", "mix,fc C1 [MPa],fc C2 [MPa],fc C3 [MPa]|'A',30,31,32"),
        ("Beam,Bar,\n,size,count\nA,12,4\n", "Beam,Bar size,Bar count|'A',12,4"),
        ("Time (s),Cell 1 (mW)\n0,1.5\n", "Time [s],Cell 1 [mW]|0,1.5"),
    ]);
}

#[test]
fn bare_ages_under_a_wide_heading_are_names() {
    assert_reads(&[
        (
            "mix,a,b,c,d,fc [MPa],,\n,,,,,7,28,90\nA,1,2,3,4,30,40,50\n",
            "mix,a,b,c,d,fc 7 [MPa],fc 28 [MPa],fc 90 [MPa]|'A',1,2,3,4,30,40,50",
        ),
        (
            "mix,b,Share,,fc [MPa],\n,,FA,SF,7,28\nA,1,20,5,30,40\n",
            "mix,b,Share FA,Share SF,fc 7 [MPa],fc 28 [MPa]|'A',1,20,5,30,40",
        ),
    ]);
}

#[test]
fn notes_and_remarks_above_the_first_number_are_no_names() {
    assert_reads(&[
        (
            "Zeit;Kraft\ns;kN\nT0 =10:00;T0 =10:00\ndt =5 ms;dt =5 ms\n\
             Filter: off;Filter: off\n0;1,5\n1;2,5\n",
            "Zeit [s],Kraft [kN]|0,1.5|1,2.5",
        ),
        (
            "Bar,Depth,Bar\nsize of the upper,measured along the load,size of the lower\n8,200,12\n",
            "Bar,Depth,Bar_2|8,200,12",
        ),
    ]);
}

#[test]
fn a_table_wins_over_the_longer_form_above_it() {
    let form = "Order:,Trial\nClient:,Works\nSite:,North\nTested by:,Lab\nCuring:,Water\nPress:,Large\n\n";
    let file = format!("{form}cube,load [kN]\n1,800\n2,840\n");
    assert_eq!(outcome(file, json!({})), "cube,load [kN]|1,800|2,840");
}

#[test]
fn a_second_table_with_numbers_for_names_is_kept_apart() {
    let file = "Shape,Width [mm],,\nCube,150,,\nPrism,40,,\nBeam,600,,\nSlab,900,,\n\
        ,,,\n,,,\n,0,10,20\nSlag [kg],0,2,4\nSand [kg],6,6,6\n";
    assert_eq!(outcome(file, json!({})), "Shape,Width [mm]|'Cube',150|'Prism',40|'Beam',600|'Slab',900");
    assert!(notices(file).contains("block: 2"), "{}", notices(file));
}

/// Returns a block of twenty readings, whose clock starts at `start`.
fn readings(start: usize) -> String {
    let rows = (0..20).map(|step| format!("{}\t{}.5\n", start + step, step * 3 % 7));
    format!("Time\tForce\ns\tkN\n{}", rows.collect::<String>())
}

#[test]
fn blocks_are_one_record_if_the_clock_goes_on_and_several_if_it_starts_again() {
    let one_record = format!("Acquisition\n{}\nAcquisition\n{}", readings(0), readings(20));
    let (table, _) = read(one_record, json!({})).unwrap();
    assert_eq!(Vec::from_iter(table.layout().names()), ["Time", "Force"]);
    assert_eq!(table.numbers("Time").unwrap(), Vec::from_iter((0..40).map(f64::from)));

    let two_cubes = format!("1\t7950\n{}2\t7985\n{}", readings(0), readings(0));
    let (table, _) = read(two_cubes, json!({})).unwrap();
    assert_eq!(table.numbers("specimen").unwrap(), [[1.0; 20], [2.0; 20]].concat());
    assert!(table.numbers("Force").unwrap().iter().all(|force| *force < 7.0), "a mass is no reading");
}

#[test]
fn a_mean_and_its_deviation_among_the_specimens_are_no_tests() {
    for [first, second, third] in [["1", "2", "3"], ["C1", "C2", "C3"]] {
        let mix = |name: &str| {
            let rows = [(first, 30), (second, 31), (third, 32), ("Average", 31), ("Std. dev.", 1)];
            rows.map(|(specimen, value)| format!("{name},300,180,700,{specimen},{value}\n")).concat()
        };
        let file = format!("mix,cement,water,sand,Specimen,fc\n{}{}", mix("A"), mix("B"));
        let (table, _) = read(file, json!({})).unwrap();
        assert_eq!(table.numbers("fc").unwrap(), [30.0, 31.0, 32.0].repeat(2));
    }
}

#[test]
fn a_ditto_mark_repeats_the_cell_above_and_swallows_no_row() {
    assert_reads(&[(
        "mix,cement,age\nA,300,3\nA,\",7\nA,\",28\nB,400,3\n",
        "mix,cement,age|'A',300,3|'A',300,7|'A',300,28|'B',400,3",
    )]);
}

#[test]
fn units_and_spreads_in_cells_are_taken_apart() {
    assert_reads(&[
        ("age,fc\n7d,20MPa\n28d,30.5MPa\n", "age [d],fc [MPa]|7,20|28,30.5"),
        ("mix,fc [MPa]\nA,44.0 ± 2.0\nB,40\n", "mix,fc [MPa],fc_spread [MPa]|'A',44,2|'B',40,"),
        ("mix;fc\nA;44,5+/-2,5\nB;40,5+/-1\n", "mix,fc,fc_spread|'A',44.5,2.5|'B',40.5,1"),
        (
            "a, b, fc\n440, 198, 44.0 ± 2.0\n282, 194, 24.6 ± 1.0\n",
            "a,b,fc,fc_spread|440,198,44,2|282,194,24.6,1",
        ),
        ("cement,x\n42.5N,1\n52.5R,2\n", "cement,x|'42.5N',1|'52.5R',2"),
    ]);
}

#[test]
fn a_range_or_a_limit_is_empty_and_named_unless_its_middle_is_asked_for() {
    let file = "water [kg/m3],x\n170-180,1\n160,2\n<0.5,3\n165,4\n";
    assert_eq!(outcome(file, json!({})), "water [kg/m3],x|,1|160,2|,3|165,4");
    let said = notices(file);
    assert!(said.contains("`170-180`") && said.contains("ranges: middle"), "{said}");
    assert_eq!(outcome(file, json!({ "ranges": "middle" })), "water [kg/m3],x|175,1|160,2|0.5,3|165,4");
}

#[test]
fn a_column_with_a_unit_stays_numbers_though_many_cells_fail() {
    let file = "fc [MPa],x\n30,1\nbroke,2\n31,3\nlost,4\n32,5\nwet,6\n33,7\n";
    assert_eq!(outcome(file, json!({})), "fc [MPa],x|30,1|,2|31,3|,4|32,5|,6|33,7");
    assert!(notices(file).contains("`broke`"));
}

#[test]
fn a_run_of_zero_bytes_is_named_with_its_line() {
    let file = format!("t,load\n0,1\n1,2\n{}5,6\n6,7\n", "\0".repeat(30));
    assert_eq!(outcome(&file, json!({})), "t,load|0,1|1,2|5,6|6,7");
    assert!(notices(&file).contains("30 zero bytes stand in line 4"), "{}", notices(&file));
}
