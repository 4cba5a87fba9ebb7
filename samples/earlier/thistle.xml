<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0">
  <channel>
    <title>Thistle</title>
    <link>https://thistle.example/</link>
    <item>
      <g:id>TH-1</g:id>
      <title>Fjellby steel kettle 1.7 l</title>
      <description>Brushed steel, with a handle that stays cool.</description>
      <link>https://thistle.example/p/th-1</link>
      <g:image_link>images/kettle.svg</g:image_link>
      <g:price>26.50 GBP</g:price>
      <g:availability>in stock</g:availability>
      <g:condition>new</g:condition>
      <g:brand>Fjellby</g:brand>
      <g:product_type>Kitchen &gt; Kettles</g:product_type>
      <g:gtin>2007100000013</g:gtin>
      <g:material>Steel</g:material>
      <g:shipping><g:country>GB</g:country><g:price>0.00 GBP</g:price></g:shipping>
      <g:shipping><g:country>DE</g:country><g:price>7.95 GBP</g:price></g:shipping>
    </item>
    <item>
      <g:id>TH-2</g:id>
      <title>Lumo desk lamp LD-420</title>
      <description>Returned, tested and given a new switch.</description>
      <link>https://thistle.example/p/th-2</link>
      <g:image_link>images/lamp.svg</g:image_link>
      <g:price>39.00 GBP</g:price>
      <g:availability>in stock</g:availability>
      <g:condition>refurbished</g:condition>
      <g:brand>Lumo</g:brand>
      <g:product_type>Home &gt; Lighting</g:product_type>
      <g:shipping><g:country>GB</g:country><g:price>0.00 GBP</g:price></g:shipping>
      <g:shipping><g:country>DE</g:country><g:price>4.95 GBP</g:price></g:shipping>
    </item>
    <item>
      <g:id>TH-3</g:id>
      <title>Kanto chef's knife 20 cm</title>
      <description>Second-hand, and freshly sharpened.</description>
      <link>https://thistle.example/p/th-3</link>
      <g:image_link>images/knife.svg</g:image_link>
      <g:price>45.00 GBP</g:price>
      <g:availability>in stock</g:availability>
      <g:condition>used</g:condition>
      <g:brand>Kanto</g:brand>
      <g:product_type>Kitchen &gt; Knives</g:product_type>
      <g:gtin>2007100000044</g:gtin>
      <g:material>Steel</g:material>
      <g:shipping><g:country>GB</g:country><g:price>0.00 GBP</g:price></g:shipping>
      <g:shipping><g:country>DE</g:country><g:price>4.95 GBP</g:price></g:shipping>
    </item>
  </channel>
</rss>
