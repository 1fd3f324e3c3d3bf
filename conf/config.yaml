# Every key here can be set on the command line, and swept with -m.
defaults:
  - _self_
  - protocol: ours # or a paper's, where its ways differ from ours
  - model: tiny
  - dataset: multiply
  - strategy: cot
  - strategy@voter: cot # voter=NAME chooses what self_consistency samples
  - budget: default
  - runner: threads
  - experiment: null

split: null # all, calibration or test. null is all, or test when any cell of the sweep learns
limit: null # the first N instances of the split
ids: null # only these instances, such as [q3,q17], in place of limit
data_seed: 0 # fixes generated data, the split and the order
seed: 0 # changes sampling only
repeats: 1 # samples for each instance, under seed, seed + 1 and so on. They are shown as one run
race: false # true stops paying for a cell once there is strong evidence that others on its dataset beat it
stragglers: 0.03 # with model.batch: a model's last requests go live once they come to this share of its bill so far
workers: 16 # instances in flight over the whole command, and the most requests in flight to one model
max_cost: 10 # dollars, over all runs of the command and over its restarts. null lifts the cap
offline: false # true answers from the cache alone, and needs no key
output_dir: outputs
data_dir: null # a folder with your copies of benchmarks, such as DIR/math500; the others are downloaded

model:
  engine: endpoint # or local
  name: ???
  id: null # stands for the address in the cache and the fingerprint, for a server that moves
  revision: null # any text that tells one deployment at an address from another. For a local model, its Hub revision
  temperature: 0.0 # null leaves a setting to the server
  top_p: null
  max_tokens: 4096
  reasoning_effort: null
  extra_body: {} # sent as it is, such as {top_k: 20}
  price: # dollars per million tokens; null is unknown
    input: null
    output: null
    cached_input: null # input that the provider reads from its prompt cache. null is the price of input
    cache_write: null # and input that it writes there
  long_prompt: null # such as {above: 100000, input: 5, output: 5}: past so many tokens, a call is so many times dearer
  priority_factor: 2 # a call that the provider serves in its priority tier is so many times dearer
  dates: # a run warns near them
    priced: null
    price_changes: null
    retires: null
  successor: null
  examples: false # whether strategies show worked examples
  instructions: system # or user, for a model that ignores or refuses a system message
  notice: null # printed at the start of a run
  # For an endpoint:
  api: chat # or responses, anthropic or ollama
  base_url: null
  api_key_env: null # the name of the variable that holds the key
  headers: {} # such as {api-key: '${oc.env:MY_KEY}'}
  stream: false
  batch: false # true sends calls through the provider's batch API: at half price, but each round can take a day
  timeout: 600 # seconds for one attempt, or in a stream for the next word from the server
  retries: null # further tries for a call. null is 3, and as many more as a rate limit or an outage takes
  patience: 300 # seconds to wait for a provider that answers nothing
  rpm: null # requests a minute, over all jobs that share output_dir
  max_tokens_field: max_tokens
  unsupported: [] # settings that the provider would ignore or reject, each as NAME or NAME=VALUE. They are refused
  endings: [] # further values of finish_reason with which this server ends a complete reply
  context: null # tokens that Ollama is asked to hold. null is the server's own setting
  # For a local model:
  device: null # null is a GPU where there is one
  dtype: null # null is the checkpoint's own on a GPU, and float32 on a CPU
  batch_size: 16

protocol: {} # what the choice of protocol changes in the strategies and datasets

stages: {} # stages.STAGE=PRESET gives a stage its own model, and stages.STAGE.KEY=VALUE changes that or a copy of model
# judge=PRESET and judge.KEY=VALUE likewise name a model that settles the grades which the rules are unsure of

dataset:
  name: null # in tables; null is the choice, or the file's name
  grader: auto
  tolerance: null # relative margin for gold numbers that are not whole
  margin: null # relative margin for all numbers
  where: {} # dataset.where.TAG=VALUE keeps the instances that have it. It takes a list too, and '!VALUE' for the others
  tag_algorithmic: null # true asks the model, once for each question, whether it is algorithmic

sandbox:
  _target_: thinkrun.modules.Sandbox
  timeout: 25 # seconds that one program may compute or sleep
  memory_mb: 2048
  allow_unconfined: false
  packages: [] # further installed libraries that programs may import, such as [networkx,sklearn]

switch: # of pips
  _target_: thinkrun.modules.Switch
  rule: null # last, mean, fitted, always_code or always_text. null is fitted if there is a path, else last
  path: null # a file from `thinkrun calibrate`
  threshold: null # the probability above which code is chosen. null is the fitted switch's own, else 0.5
  criteria: ten # ten, twenty, or a list of your own statements, the overall one last
  examples: ${model.examples}

cascade:
  path: null # for strategy=cascade: a file from `thinkrun cascade`, whose steps have their own models and settings

prompts:
  path: null # a file from `thinkrun prompts` or `thinkrun optimize`
  system: null # opens the system message of every stage
  examples: null # a file of solved problems, which is read as a dataset is
  shots: null # how many of them are shown. null is all, if there are at most 16

fit:
  limit: null # calibration instances to learn from. null is all, or 50 for buffer_of_thoughts and 100 for optimize
  share: 0.2 # of the instances, that which is the calibration split, unless the dataset has its own
  folds: null # for calibrate: cross-fit in so many folds, and so score every instance
  penalty: null # for calibrate: the L2 penalty, of which 1 is the paper's plain fit. null chooses it by cross-validation

tracking:
  experiment: thinkrun
  tags: {}

hydra:
  output_subdir: null
  job: {chdir: false} # so that a launcher's jobs find relative paths
  sweep:
    dir: ${output_dir}/launches/${now:%Y%m%d-%H%M%S}
  job_logging: {version: 1, disable_existing_loggers: false}
