//! What a claim holds: its text, quote, date and slot.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use stemma_consolidate::{Claim, Stance, Utterance, assess, extract};

/// Half past midnight on a Monday in Shanghai, and still Sunday in UTC.
const SENT: &str = "2026-03-02T00:30:00+08:00";

#[cfg(test)]
fn claims(text: &str) -> Vec<Claim> {
    extract(Utterance { text, speaker: Some("Mei"), at: SENT.parse().unwrap() })
}

#[cfg(test)]
fn claim(text: &str) -> Claim {
    claims(text).pop().unwrap_or_else(|| panic!("no claim in {text}"))
}

#[test]
fn a_fact_stands_alone_and_its_quote_is_verbatim() {
    for (said, text) in [
        ("I own the pricing service.", "Mei owns the pricing service."),
        ("I'm on call and my phone is off.", "Mei is on call and Mei's phone is off."),
        ("I don't manage the Porto site.", "Mei does not manage the Porto site."),
        ("I've never approved that invoice.", "Mei has never approved that invoice."),
        ("Li and I run the audit.", "Li and Mei run the audit."),
        ("The phase I trial ended.", "The phase I trial ended."),
        ("Bo said \"I broke the build\".", "Bo said \"I broke the build\"."),
        ("Thanks all, the pump was not faulty.", "The pump was not faulty."),
        ("我负责支付，我们的仓库在苏州。", "Mei负责支付，我们的仓库在苏州。"),
        ("张三说我已经付款了。", "张三说我已经付款了。"),
    ] {
        let claim = claim(said);
        assert_eq!((&*claim.text, claim.quote.of(said)), (text, said));
    }
}

#[test]
fn dates_count_from_the_sources_own_day() {
    for (said, day, shown) in [
        ("昨天到货", "2026-03-01", "昨天（2026-03-01）"),
        ("上周三仓库停电了。", "2026-02-25", "上周三（2026-02-25）"),
        ("三天前签了合同。", "2026-02-27", "三天前（2026-02-27）"),
        ("合同已于去年12月5日签署。", "2025-12-05", "（2025-12-05）"),
        ("The pumps arrived last Friday.", "2026-02-27", "Friday (2026-02-27)"),
        ("The site flooded two weeks ago.", "2026-02-16", "ago (2026-02-16)"),
        ("Sales fell last quarter.", "2025-10-01", "quarter (2025-Q4)"),
        ("The depot closed last March.", "2025-03-01", "last March (2025-03)"),
        ("The depot closed in May last year.", "2025-05-01", "May last year (2025-05)"),
        ("Sales fell in the third quarter of 2024.", "2024-07-01", "of 2024."),
        ("The lease was signed on 20 December.", "2025-12-20", "20 December."),
        ("The depot opened on Jan 5th, 2024.", "2024-01-05", "2024."),
        ("The racks will arrive tomorrow.", "2026-03-02", "tomorrow (2026-03-03)"),
        ("Get excited - the demo is on Friday!", "2026-03-02", "Friday!"),
        ("The demo was moved to Friday.", "2026-03-02", "Friday."),
        ("The racks came on Friday and will be fitted on Tuesday.", "2026-02-27", "Tuesday (2026-03-03)"),
        ("周五开会讨论了预算。", "2026-02-27", "周五（2026-02-27）"),
        ("The lease ends in May.", "2026-03-02", "in May."),
        ("The depot was shut until 3 February.", "2026-03-02", "February."),
        ("The report is sent every Friday.", "2026-03-02", "every Friday."),
        ("Norvik shipped order 2031.", "2026-03-02", "order 2031."),
        ("Norvik shipped order 2021.", "2026-03-02", "order 2021."),
        ("The app was installed in 2000 stores.", "2026-03-02", "stores."),
    ] {
        let claim = claim(said);
        assert_eq!(claim.occurred_at.date_naive().to_string(), day, "{said}");
        assert!(claim.text.contains(shown), "{}", claim.text);
    }
    assert_eq!(claim("昨天到货").occurred_at.to_utc().date_naive().to_string(), "2026-03-01");
}

#[test]
fn a_field_statement_fills_a_slot() {
    for (said, wanted) in [
        ("Acme's lead time is now 21 days.", "Acme|lead time|21 days"),
        ("The lead time of Acme is now three weeks.", "Acme|lead time|3 weeks"),
        ("I think Acme's lead time might be 30 days.", "Acme|lead time|30 days"),
        ("Acme raised its lead time from 14 to 21 days.", "Acme|lead time|21 days"),
        ("The unit price for SKU-4410 went up to $4.20 yesterday.", "SKU-4410|unit price|$4.20"),
        ("Acme has a lead time of 9 days.", "Acme|lead time|9 days"),
        ("Mei is CFO of Norvik.", "Norvik|cfo|Mei"),
        ("Atlas's status is on hold.", "Atlas|status|on hold"),
        ("The deadline for Atlas is 3 April.", "Atlas|deadline|2026-04-03"),
        ("Acme 的交货期改为 21 天。", "Acme|交货期|21 天"),
        ("北辰交期已经从十天延长到两周了。", "北辰|交期|2 周"),
    ] {
        let slot = claim(said).slot.map(|slot| [slot.subject, slot.field, slot.value].join("|"));
        assert_eq!(slot.as_deref(), Some(wanted), "{said}");
    }
    assert_eq!(claim("Acme's lead time is 21 days from 1 April.").occurred_at.date_naive().to_string(), "2026-04-01");
}

#[test]
fn what_has_many_values_or_is_denied_fills_none() {
    for said in [
        "Mei runs Norvik's audit.",
        "Mei is a director of Norvik.",
        "Acme's office is in Leeds.",
        "Acme's delivery is 3 days late.",
        "Acme's lead time is not 21 days.",
        "I don't think Acme's lead time is 21 days.",
        "Acme's lead time was 14 days.",
        "Li says Acme's lead time is 21 days.",
        "Acme's lead time is 21 days if we order by sea.",
        "Acme 的交货期不是 21 天。",
    ] {
        assert!(claim(said).slot.is_none(), "{said}");
    }
}

#[test]
fn a_written_text_is_a_guess_if_any_part_is() {
    let guess = |qualifier: &str| Stance::Guess { qualifier: qualifier.into() };
    assert_eq!(assess("The disk filled up. Maybe the logs did it."), guess("Maybe"));
    assert_eq!(assess("haha it's probably DNS"), guess("probably"));
    assert_eq!(assess("据说仓库要搬。"), guess("据说"));
}

#[test]
fn no_jumble_of_words_breaks_the_extractor() {
    let lines = [include_str!("claims.txt"), include_str!("extract.rs")].concat();
    let pieces: Vec<String> =
        lines.split_whitespace().map(String::from).chain(lines.chars().map(String::from)).collect();
    let mut rng = StdRng::seed_from_u64(4);
    for _ in 0..5_000 {
        let glue = [" ", "", " "][rng.random_range(0..3)];
        let text =
            (0..rng.random_range(1..12)).map(|_| &**pieces.choose(&mut rng).unwrap()).collect::<Vec<_>>().join(glue);
        assert!(
            claims(&text).iter().all(|claim| !claim.quote.of(&text).is_empty() && !claim.text.is_empty()),
            "{text}"
        );
    }
}
