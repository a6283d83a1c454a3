//! A sentence model of the BERT family, run by candle. Everything here blocks.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use candle_core::{Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config, DTYPE};
use itertools::Itertools;
use serde::Deserialize;
use tokenizers::{Tokenizer, TruncationParams};

use super::failure::failure;
use super::vector::{Key, Vector};
use crate::config::MODEL_FILES;
use crate::cpu;
use crate::error::{Error, Result};

/// Where sentence-transformers says how tokens' vectors become one. A model may lack it.
pub const POOLING_FILE: &str = "1_Pooling/config.json";

/// The rest of a text is not read.
const MAX_TOKENS: usize = 128;
/// The tokens that go through the model at once. More would not stay in the processor's cache.
const BATCH_TOKENS: usize = 512;

pub struct Model {
    pub identity: Key,
    tokenizer: Tokenizer,
    bert: BertModel,
    pooling: Pooling,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pooling {
    /// The first token stands for the text. Otherwise the mean of all does.
    pooling_mode_cls_token: bool,
}

/// The settings in a `config.json`. Fails if the model is of another family.
pub fn read_config(json: &[u8]) -> Result<Config> {
    let value: serde_json::Value = serde_json::from_slice(json).map_err(unusable)?;
    if let Some(family) = value["model_type"].as_str()
        && family != "bert"
    {
        return Err(failure(format!(
            "the model is of the type `{family}`, and only `bert` runs in the process. Choose \
             another, or serve this one behind `embeddings.url`"
        )));
    }
    serde_json::from_value(value).map_err(unusable)
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let read = |name| {
            fs::read(folder.join(name)).map_err(|cause| unusable(format!("{name}: {cause}")))
        };
        let [config, tokenizer, weights] = MODEL_FILES.map(read);
        let config = read_config(&config?)?;
        let mut tokenizer = Tokenizer::from_bytes(tokenizer?).map_err(unusable)?;
        let max_length = MAX_TOKENS.min(config.max_position_embeddings);
        let truncation = TruncationParams { max_length, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(unusable)?;
        let mut pooling = Pooling::default();
        if folder.join(POOLING_FILE).exists() {
            pooling = serde_json::from_slice(&read(POOLING_FILE)?).map_err(unusable)?;
        }
        let weights = weights?;
        let checksum = crc32fast::hash(&weights);
        let identity = Key::of(&format!("{checksum} {}", pooling.pooling_mode_cls_token));
        let variables = VarBuilder::from_buffered_safetensors(weights, DTYPE, &Device::Cpu);
        let bert = BertModel::load(variables.map_err(unusable)?, &config).map_err(unusable)?;
        Ok(Self { identity, tokenizer, bert, pooling })
    }

    /// One vector for each text. A batch has texts of one length, so nothing is padded.
    pub fn encode(&self, texts: &[String]) -> Result<Vec<Vector>> {
        let mut tokens = Vec::new();
        for text in texts {
            let encoding = self.tokenizer.encode_fast(text.as_str(), true).map_err(unusable)?;
            tokens.push(encoding.get_ids().to_vec());
        }
        let mut numbered = Vec::new();
        for (length, numbers) in (0..texts.len()).into_group_map_by(|number| tokens[*number].len())
        {
            for batch in numbers.chunks(BATCH_TOKENS.div_ceil(length.max(1))) {
                cpu::checkpoint();
                let ids = batch.iter().flat_map(|number| tokens[*number].iter().copied());
                let vectors = self.run(ids.collect(), length).map_err(unusable)?;
                numbered.extend(batch.iter().copied().zip(vectors));
            }
        }
        numbered.sort_by_key(|(number, _)| *number);
        Ok(numbered.iter().map(|(_, values)| Vector::new(values)).collect())
    }

    /// The vectors of texts that each have `length` of the token `ids`.
    fn run(&self, ids: Vec<u32>, length: usize) -> candle_core::Result<Vec<Vec<f32>>> {
        let ids = Tensor::from_vec(ids, ((), length), &Device::Cpu)?;
        let states = self.bert.forward(&ids, &ids.zeros_like()?, None)?;
        if self.pooling.pooling_mode_cls_token {
            return states.i((.., 0))?.to_vec2();
        }
        states.mean(1)?.to_vec2()
    }
}

fn unusable(cause: impl Display) -> Error {
    let cause = cause.to_string();
    // candle may follow its message with a backtrace.
    failure(format!("the model cannot be used: {}", cause.lines().next().unwrap_or_default()))
}
