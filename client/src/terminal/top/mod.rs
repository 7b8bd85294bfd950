//! `cohort-client top`. One thread samples the server and another draws, so keys work while the server hangs.

mod draw;
mod sample;

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use anyhow::{Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};

use self::draw::Screen;
use self::sample::{Sample, Sampler};
use crate::connection::{Connection, Lost};

const KEY_POLL: Duration = Duration::from_millis(50);

pub fn run(connection: Connection, interval: Duration) -> Result<()> {
    ensure!(io::stdout().is_terminal(), "top needs a terminal");
    let screen = Screen::new(connection.label());
    let (sender, samples) = mpsc::sync_channel(1);
    std::thread::spawn(move || keep_sampling(connection, interval, &sender));
    let result = show(&mut ratatui::try_init()?, screen, &samples);
    ratatui::restore();
    result
}

fn keep_sampling(mut connection: Connection, interval: Duration, sender: &SyncSender<Result<Sample>>) {
    let mut sampler = Sampler::default();
    loop {
        let taken = sampler.take(&mut connection);
        let is_lost = taken.as_ref().is_err_and(anyhow::Error::is::<Lost>);
        if sender.send(taken).is_err() {
            return;
        }
        std::thread::sleep(interval);
        if is_lost && let Ok(again) = Connection::open(connection.settings.clone(), false) {
            (connection, sampler) = (again, Sampler::default());
        }
    }
}

fn show(
    terminal: &mut DefaultTerminal,
    mut screen: Screen,
    samples: &mpsc::Receiver<Result<Sample>>,
) -> Result<()> {
    loop {
        terminal.draw(|frame| screen.draw(frame))?;
        loop {
            if let Some(sample) = samples.try_recv().ok().filter(|_| !screen.is_paused) {
                screen.add(sample);
                break;
            }
            if !event::poll(KEY_POLL)? {
                continue;
            }
            if let Event::Key(key) = event::read()? {
                match key.code {
                    KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
                    KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Ok(()),
                    KeyCode::Char('p' | ' ') => screen.is_paused ^= true,
                    KeyCode::Char('i') => screen.shows_idle ^= true,
                    KeyCode::Down => screen.scroll += 1,
                    KeyCode::Up => screen.scroll = screen.scroll.saturating_sub(1),
                    KeyCode::PageDown => screen.scroll += 10,
                    KeyCode::PageUp => screen.scroll = screen.scroll.saturating_sub(10),
                    _ => {}
                }
            }
            break;
        }
    }
}
