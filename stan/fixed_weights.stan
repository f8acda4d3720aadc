// general.stan for the LLTM and OSLM on a few forms, with ability integrated out on a grid.
//
// Given the item easinesses, a person's likelihood depends on ability only through the sum score.
// So people fall into cells (same form, same items answered, same score), with one integral a cell.
data {
  int<lower=1> J;                       // items
  int<lower=1> P;                       // effects
  int<lower=0, upper=J> E;              // J with item residuals, else 0
  int<lower=1> F;                       // forms
  array[F] matrix[J, P] design;         // of each form
  vector[P] design_total;               // design rows summed over all correct responses
  vector[J] item_total;                 // correct responses
  int<lower=1> C;                       // cells, sorted by form
  array[F + 1] int<lower=1> first_cell; // where each form's cells start, then C + 1
  matrix[C, J] answered;                // 1 where the cell's people answered the item
  vector[C] score;
  vector[C] n_people;
  int<lower=1> Q;
  row_vector[Q] node;                   // equally spaced values of ability / its SD
  real<lower=0> fixed_ability_sd;       // 0 to estimate it
  vector<lower=0>[P] prior_sd;
  real<lower=0> prior_sd_scale;
  real<lower=0> prior_residual_scale;
  // A rough posterior, which changes the sampler's coordinates and not the model.
  vector[P] effect_centre;
  matrix[P, P] effect_root;
  matrix[P, E] effect_follow;
  matrix[J, E] item_rotation;
  vector[E] item_score;
  vector<lower=0>[E] item_information;
  vector<lower=0>[fixed_ability_sd == 0] scale_unit;
  real<lower=0> tau_unit;
}
transformed data {
  matrix[E, E > 0] each_item = rep_matrix(1, E, E > 0);
  matrix[fixed_ability_sd == 0, Q] free_node = rep_matrix(node, fixed_ability_sd == 0);
  matrix[C, Q] log_weight = rep_matrix(-0.5 * square(node) - log_sum_exp(-0.5 * square(node)), C);
}
parameters {
  vector[P] effect_raw;
  vector[E] item_raw;
  vector[E > 0] tau_raw;
  vector[fixed_ability_sd == 0] scale_raw;
}
transformed parameters {
  // Kept positive: near zero, a tau with a sign would mix far more slowly than all the rest.
  vector[E > 0] tau = tau_unit * log1p_exp(tau_raw);
  vector[fixed_ability_sd == 0] scale = scale_unit .* scale_raw;  // the SD is its absolute value
  vector[E] item_sd = each_item * tau;
  vector[E] item_precision = 1 + square(item_sd) .* item_information;
  vector[E] item_z = (item_sd .* item_score + item_raw .* sqrt(item_precision)) ./ item_precision;
  vector[J] item_residual = item_rotation * (item_sd .* item_z);
  vector[P] effect = effect_centre + effect_root * effect_raw + effect_follow * (item_sd .* item_z);
}
model {
  row_vector[Q] theta = fixed_ability_sd * node + scale' * free_node;
  effect ~ normal(0, prior_sd);
  scale ~ cauchy(0, prior_sd_scale);
  tau ~ normal(0, prior_residual_scale);
  target += -sum(log1p_exp(-tau_raw));  // its Jacobian
  target += -0.5 * dot_self(item_z) - 0.5 * sum(log(item_precision));
  target += dot_product(design_total, effect) - dot_product(item_total, item_residual);
  for (f in 1:F) {
    int first = first_cell[f];
    int last = first_cell[f + 1] - 1;
    // In fewer lines `stanc --O1` would call the slower log1p, and an elementwise lmultiply.
    matrix[J, Q] inverse_probability = 1 + exp(design[f] * effect - item_residual) * exp(theta);
    matrix[J, Q] normaliser = log(inverse_probability);
    matrix[last - first + 1, Q] log_joint = log_weight[first:last] + score[first:last] * theta
                                            - answered[first:last] * normaliser;
    for (c in first:last) {
      target += n_people[c] * log_sum_exp(log_joint[c - first + 1]);
    }
  }
}
