//! Runs a study, and runs it again whenever its data, its pipeline or a plugin changes.

mod hints;
pub(crate) mod sentry;

use std::time::{Duration, Instant};

use self::hints::Hints;
use self::sentry::Sentry;
use crate::results::{OutOfDate, Published};
use crate::worker::pool::News;
use crate::worker::protocol::Outcome;
use crate::{Event, Failure, Request, Study};

/// The waits before a run is tried again that failed on the machine, as on a full disk.
const BETWEEN_RETRIES: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(300));

/// Whoever shows a watch.
pub trait Audience {
    fn observe(&mut self, event: &Event);
    /// `out_of_date` has the results that stay after a failure.
    fn finished(&mut self, run: Result<Published, Failure>, out_of_date: Option<OutOfDate>);
    /// Some folders send no events, for that reason.
    fn rescans_only(&mut self, reason: &str);
}

impl Study {
    /// Returns once the [`waker`](Self::waker) has been told to stop.
    pub fn watch(&mut self, mut request: Request, rescan: Option<Duration>, audience: &mut dyn Audience) {
        let hints = Hints::new(self.waker(), vec![self.survey.results.clone(), self.store.folder().into()]);
        let nudged = self.board.as_ref().map(|board| board.nudged.clone()).unwrap_or_default();
        let mut sentry = Sentry::new(hints, nudged, self.pipeline_path(), rescan);
        let (mut retry_after, mut told_deaf) = (BETWEEN_RETRIES.0, false);
        while !self.pool.is_stopped() {
            let Some(run) = self
                .run_watched(&request, Some(&mut sentry), &mut |event| audience.observe(event))
                .transpose()
            else {
                continue;
            };
            let blames_machine =
                run.as_ref().map_or_else(|failure| !failure.is_mistake, |published| published.worth_retrying);
            let retry = blames_machine.then(|| Instant::now() + retry_after);
            retry_after =
                if blames_machine { BETWEEN_RETRIES.1.min(2 * retry_after) } else { BETWEEN_RETRIES.0 };
            if run.is_ok() {
                request.forced.clear();
            }
            if let Some(reason) = sentry.deaf.as_ref().filter(|_| !told_deaf) {
                audience.rescans_only(reason);
                told_deaf = true;
            }
            let is_good = run.as_ref().is_ok_and(|published| published.record.ok);
            let out_of_date = if is_good { None } else { self.out_of_date() };
            if let Some(board) = &self.board {
                if let Some(published) = self.memory.published(&self.survey.results, &self.store) {
                    board.recall(&self.memory, published);
                }
                board.finish(&run, out_of_date.as_ref());
            }
            audience.finished(run, out_of_date);
            sentry.finished();
            self.idle(&mut sentry, retry);
        }
    }

    fn idle(&mut self, sentry: &mut Sentry, retry: Option<Instant>) {
        while !self.pool.is_stopped()
            && !sentry.poll(&mut self.survey)
            && retry.is_none_or(|retry| Instant::now() < retry)
        {
            self.rest();
            // Tasks go on while the pipeline is half edited, and the next run may want them.
            let until = retry.map_or(sentry.due(), |retry| retry.min(sentry.due()));
            if let Some(News::Finished(key, Outcome::Done(_))) = self.pool.wait(Some(until)) {
                self.fresh.insert(key);
            }
        }
    }
}
