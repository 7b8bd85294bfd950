//! `cohort inspect`

use std::io::{BufWriter, Write, stdout};
use std::process::ExitCode;

use clap::{Args, Subcommand};
use cohort_storage::inspect::{self, Filter, Lsn};

use super::{Data, Outcome};

/// Print WAL records, pages and other parts of a data folder
///
/// It changes nothing, and works beside a server. A page on disk can then be as old as the last
/// CHECKPOINT.
#[derive(Args)]
#[command(after_help = "Exit status: 0, or 2 if something is missing or damaged.")]
pub struct Inspect {
    #[command(flatten)]
    data: Data,
    #[command(subcommand)]
    subject: Subject,
}

#[derive(Subcommand)]
enum Subject {
    /// The control file: the format version, the redo point and the counters
    Control,
    /// Every file of pages, clog and WAL, with what it holds
    Files,
    /// Pages of a table, an index, a sequence, a space map or the clog
    Page {
        /// As `inspect files` lists it, such as pages/131080 or clog/0
        #[arg(value_parser = file)]
        file: File,
        /// The pages' places in the file
        #[arg(value_name = "BLOCK", default_value = "0")]
        blocks: Vec<u32>,
    },
    /// WAL records, each under the LSN of its end
    Wal {
        /// Start after this LSN, such as 0/1A2B3C [default: the redo point]
        #[arg(long, value_name = "LSN", value_parser = lsn)]
        from: Option<Lsn>,
        /// Stop at this LSN [default: the end of the log]
        #[arg(long, value_name = "LSN", value_parser = lsn)]
        to: Option<Lsn>,
        /// Only records that name this transaction. Changes to indexes name none
        #[arg(long)]
        xid: Option<u64>,
        /// Only records that name this file, such as pages/131080
        #[arg(long, value_parser = page_file)]
        file: Option<u64>,
        /// Print the number of records and bytes of each kind instead
        #[arg(long)]
        summary: bool,
    },
}

#[derive(Clone, Copy)]
enum File {
    Pages(u64),
    Clog(u64),
}

fn page_file(text: &str) -> Result<u64, &'static str> {
    text.strip_prefix("pages/").unwrap_or(text).parse().map_err(|_| "expected a name such as pages/131080")
}

fn file(text: &str) -> Result<File, &'static str> {
    let clog = text.strip_prefix("clog/").and_then(|number| number.parse().ok());
    clog.map_or_else(|| page_file(text).map(File::Pages), |number| Ok(File::Clog(number)))
}

fn lsn(text: &str) -> Result<Lsn, &'static str> {
    let half = |text| u32::from_str_radix(text, 16).ok().map(u64::from);
    let whole = text.split_once('/').and_then(|(high, low)| Some(half(high)? << 32 | half(low)?));
    whole.map(Lsn).ok_or("expected two hexadecimal numbers, such as 0/1A2B3C")
}

impl Inspect {
    pub fn run(&self) -> Outcome {
        let (folder, out) = (&self.data.folder()?.frozen(), &mut BufWriter::new(stdout().lock()));
        match self.subject {
            Subject::Control => inspect::control(folder, out),
            Subject::Files => {
                let names = cohort_sql::file_names(folder).map_err(|error| crate::explain(&error))?;
                inspect::files(folder, &names, out)
            }
            Subject::Page { file, ref blocks } => blocks.iter().try_for_each(|&block| match file {
                File::Pages(number) => inspect::page(folder, number, block, out),
                File::Clog(number) => inspect::clog_page(folder, number, block, out),
            }),
            Subject::Wal { from, to, xid, file, summary } => {
                let print = if summary { inspect::wal_summary } else { inspect::wal };
                print(folder, Filter { from, to, xid, file }, out)
            }
        }?;
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}
