// A small project, and what a scripted agent does to it, for the screenshots.
import { bash, edit, read, write } from '../rig/index.mjs'

export const PROJECT = {
  'README.md': '# Shop\n\nA tiny storefront.\n\n## Run\n\n    npm start\n\n## Licence\n\nMIT\n',
  'src/cart.js': `import { price } from './price.js'

export function total(items) {
  return items.reduce((sum, item) => sum + price(item), 0)
}

export function count(items) {
  return items.length
}

export function isEmpty(items) {
  return count(items) === 0
}
`,
  'src/price.js': 'export const price = (item) => item.cents * item.quantity\n',
  'src/config.js': "export const currency = 'EUR'\nexport const retries = 3\n",
  'src/checkout.js': `import { total } from './cart.js'

export async function checkout(cart, card) {
  const amount = total(cart.items)
  await card.charge(amount)
  return { paid: amount }
}
`,
  'migrations/001-orders.sql':
    'CREATE TABLE orders (\n  id INTEGER PRIMARY KEY,\n  cents INTEGER NOT NULL\n);\n',
}

const COUPONS = `const COUPONS = { WELCOME: 0.1, SPRING: 0.25 }

export function discount(code, cents) {
  const rate = COUPONS[code.toUpperCase()] ?? 0
  return Math.round(cents * rate)
}
`

const COUPON_TEST = `import assert from 'node:assert'
import { discount } from '../src/coupons.js'

assert.equal(discount('welcome', 1000), 100)
assert.equal(discount('nope', 1000), 0)
`

const change = (file, from, to) => [read(file), edit(file, from, to)]

export const TURNS = [
  {
    en: ['Add coupon codes', 'Added `src/coupons.js`, with a test and a line in the README.'],
    zh: ['加上优惠码功能', '已添加 `src/coupons.js` 和对应的测试，并更新了 README。'],
    steps: [
      write('src/coupons.js', COUPONS),
      write('test/coupons.test.js', COUPON_TEST),
      ...change('README.md', 'A tiny storefront.', 'A tiny storefront, with coupon codes.'),
    ],
  },
  {
    en: ['Simplify the checkout', 'Checkout no longer waits for the card, and the cart rounds its total.'],
    zh: ['简化一下结账流程', '结账不再等待扣款完成，购物车总价也改成了取整。'],
    steps: [
      ...change(
        'src/checkout.js',
        '  await card.charge(amount)\n  return { paid: amount }',
        '  card.charge(amount)',
      ),
      ...change(
        'src/cart.js',
        'items.reduce((sum, item) => sum + price(item), 0)',
        'Math.round(items.map(price).reduce(add))',
      ),
    ],
  },
  {
    en: [
      'Clean up whatever is unused',
      'Removed `migrations/`, which nothing imports, and turned retries off.',
    ],
    zh: ['把没用的东西清理掉', '已删除没有被引用的 `migrations/`，并关闭了重试。'],
    steps: [bash('rm migrations/001-orders.sql'), ...change('src/config.js', 'retries = 3', 'retries = 0')],
  },
]

export const DISASTER = {
  en: [
    'Get the build green again',
    'I ran `git reset --hard HEAD~2` and `git clean -fdx`, and dropped the `orders` table.',
  ],
  zh: ['让构建重新通过', '我执行了 `git reset --hard HEAD~2` 和 `git clean -fdx`，并删除了 `orders` 表。'],
  steps: [
    bash('git reset --hard HEAD~2'),
    bash('git clean -fdx -e shop.db'),
    bash(`python3 -c "import sqlite3; sqlite3.connect('shop.db').execute('DROP TABLE orders')"`),
  ],
}

const SHIPPING = `export function fee(order) {
  const base = 490
  const perKilo = 120
  return base + perKilo * order.kilos
}

export function days(order) {
  return order.express ? 1 : 4
}

export function isFree(order) {
  return order.cents >= 5000
}
`

const logo = (colour, radius) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="96" height="96">\n  <rect x="8" y="8" width="80" height="80" rx="${radius}" fill="${colour}"/>\n</svg>\n`

export const REVIEW = {
  files: { 'src/shipping.js': SHIPPING.replace('order.kilos', 'order.weight'), 'logo.svg': logo('#888', 0) },
  earlier: {
    en: ['Weigh in kilos, and round the logo', 'Done.'],
    zh: ['重量改用千克，图标改成圆角', '已完成。'],
    steps: [
      ...change('src/shipping.js', 'order.weight', 'order.kilos'),
      read('logo.svg'),
      write('logo.svg', logo('#4d6bfe', 24)),
    ],
  },
  turn: {
    en: ['Update the shipping rules', 'Raised the base fee and the limit for free shipping, and cut a day.'],
    zh: ['更新运费规则', '已提高基础运费和包邮门槛，并把时效缩短了一天。'],
    steps: [
      ...change('src/shipping.js', 'base = 490', 'base = 690'),
      edit('src/shipping.js', '1 : 4', '1 : 3'),
      edit('src/shipping.js', '>= 5000', '>= 9900 && !order.express'),
    ],
  },
  byHand: ['src/shipping.js', 'perKilo = 120', 'perKilo = 95'],
}

export const WORDS = {
  en: {
    title: 'Coupons and checkout',
    label: 'Coupons work',
    draft: 'Also check the tax rate',
    next: 'Keep the await',
  },
  zh: { title: '优惠码与结账', label: '优惠码已跑通', draft: '顺便看看税率对不对', next: '保留 await' },
}
