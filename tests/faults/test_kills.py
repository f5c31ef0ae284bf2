"""SIGKILL at random instants, also while a command recovers from the last one."""

import signal
import time
from pathlib import Path

import jobs
from trial import AT_LENGTH, DONE

KILLS = 125 if AT_LENGTH else 2
KILLS_IN_A_ROW = 3


class Kills(jobs.Jobs):
    changes = 4000 if AT_LENGTH else 500

    def is_killed(self, within_s: float) -> bool:
        """False if the command ended first."""
        process = self.start(*self.command)
        time.sleep(self.random.uniform(0, within_s))
        process.kill()
        self.finish(process, *DONE, -signal.SIGKILL)
        return process.returncode not in DONE

    def break_often(self) -> None:
        self.rewind()
        started = time.monotonic()
        self.output(*self.command)
        duration_s = time.monotonic() - started
        kills = 0
        while kills < KILLS:
            self.rewind()
            before = kills
            for _ in range(self.random.randint(1, KILLS_IN_A_ROW)):
                if (self.product and Path(self.product).exists()) or not self.is_killed(duration_s):
                    break
                kills += 1
            # The machine's load changes, so aim to miss the end now and then.
            duration_s *= 1.05 if kills > before else 0.8
            if kills > before:
                self.carry_on()
                self.expect_unbroken_result()
        print(f"{self.id()}: {kills} kills")
